//! The game's window: keys, the mouse, and a frame for each step.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use hiz_terrain::{Renderer, Target, View, wgpu};
use winit::application::ApplicationHandler;
use winit::event::{ElementState, KeyEvent, MouseButton, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{Window, WindowId};

use crate::Result;
use crate::game::{Action, Game};

const KEYS: &str = "WASD walk, Shift run, Space jump, drag or arrows look, E or right click dig, P pave, C crate, \
                    T other end of the road, F5 save, F9 load";
/// Physics takes steps of at most so many seconds.
const LONGEST_STEP: f32 = 1.0 / 30.0;

struct Screen {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    device: wgpu::Device,
    queue: wgpu::Queue,
    renderer: Renderer,
    depth: Option<wgpu::TextureView>,
    view: View,
}

impl Screen {
    fn new(event_loop: &ActiveEventLoop) -> Result<Self> {
        let window = Arc::new(event_loop.create_window(Window::default_attributes().with_title(KEYS))?);
        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
        let surface = instance.create_surface(window.clone())?;
        let options = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Renderer::device_descriptor(&adapter)))?;
        let config = surface.get_default_config(&adapter, 1, 1).ok_or("the adapter cannot draw to the window")?;
        let renderer = Renderer::new(&adapter, &device, &queue, config.format);
        Ok(Self { window, surface, config, device, queue, renderer, depth: None, view: View::default() })
    }

    fn draw(&mut self, game: &mut Game) -> Result {
        let size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.clamp(1, self.renderer.max_side()));
        self.depth.take_if(|_| size != [self.config.width, self.config.height]);
        let depth = self.depth.get_or_insert_with(|| {
            [self.config.width, self.config.height] = size;
            self.surface.configure(&self.device, &self.config);
            self.renderer.depth_target(size, 1)
        });
        let wgpu::CurrentSurfaceTexture::Success(frame) = self.surface.get_current_texture() else {
            self.depth = None;
            return Ok(());
        };
        let camera = game.camera();
        self.renderer.prepare(&mut self.view, &mut game.landscape, &camera, size, &game.settings)?;
        let (mut encoder, color) =
            (self.device.create_command_encoder(&Default::default()), frame.texture.create_view(&Default::default()));
        self.renderer.draw(&mut self.view, &mut encoder, Target::new(&color, depth))?;
        self.queue.submit([encoder.finish()]);
        self.queue.present(frame);
        Ok(())
    }
}

struct App {
    game: Game,
    screen: Option<Screen>,
    held: HashSet<KeyCode>,
    cursor: [f64; 2],
    is_dragging: bool,
    last_frame: Instant,
    outcome: Result,
}

impl App {
    fn frame(&mut self) -> Result {
        let seconds = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f32().clamp(1e-4, 0.5);
        let axis = |less, more| f32::from(self.held.contains(&more)) - f32::from(self.held.contains(&less));
        let speed = if self.held.contains(&KeyCode::ShiftLeft) { 12.0 } else { 4.0 };
        let walk = [axis(KeyCode::KeyA, KeyCode::KeyD), axis(KeyCode::KeyS, KeyCode::KeyW)].map(|it| it * speed);
        let turn = [axis(KeyCode::ArrowLeft, KeyCode::ArrowRight), axis(KeyCode::ArrowDown, KeyCode::ArrowUp)];
        self.turn(turn.map(|it| f64::from(90.0 * it * seconds)));
        let steps = (seconds / LONGEST_STEP).ceil();
        (0..steps as u32).try_for_each(|_| self.game.step(seconds / steps, walk))?;
        self.screen.iter_mut().try_for_each(|screen| screen.draw(&mut self.game))
    }

    fn turn(&mut self, [right, up]: [f64; 2]) {
        let [yaw, pitch] = self.game.heading;
        self.game.heading = [yaw + right, (pitch + up).clamp(-89.0, 89.0)];
    }

    fn act(&mut self, action: Action) {
        match self.game.act(action) {
            Ok(()) if matches!(action, Action::Save | Action::Load) => {
                println!("{action:?}: {}", self.game.saved_game.display())
            }
            Ok(()) => {}
            Err(error) => eprintln!("{error}"),
        }
    }

    fn press(&mut self, key: KeyCode) {
        self.held.insert(key);
        match key {
            KeyCode::Space => self.act(Action::Jump),
            KeyCode::KeyE => self.act(Action::Dig),
            KeyCode::KeyP => self.act(Action::Pave),
            KeyCode::KeyC => self.act(Action::DropCrate),
            KeyCode::KeyT => self.act(Action::Travel),
            KeyCode::F5 => self.act(Action::Save),
            KeyCode::F9 => self.act(Action::Load),
            _ => {}
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.outcome = Screen::new(event_loop).map(|screen| self.screen = Some(screen));
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::RedrawRequested if self.outcome.is_ok() => self.outcome = self.frame(),
            WindowEvent::Focused(false) => self.held.clear(),
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                ..
            } => match state {
                ElementState::Pressed if key == KeyCode::Escape => event_loop.exit(),
                ElementState::Pressed => self.press(key),
                ElementState::Released => _ = self.held.remove(&key),
            },
            WindowEvent::MouseInput { button: MouseButton::Left, state, .. } => self.is_dragging = state.is_pressed(),
            WindowEvent::MouseInput { button: MouseButton::Right, state: ElementState::Pressed, .. } => {
                self.act(Action::Dig)
            }
            WindowEvent::CursorMoved { position, .. } => {
                let [x, y] = std::mem::replace(&mut self.cursor, position.into());
                if self.is_dragging {
                    self.turn([position.x - x, y - position.y].map(|pixels| 0.2 * pixels));
                }
            }
            _ => {}
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        match (&self.outcome, &self.screen) {
            (Err(_), _) => event_loop.exit(),
            (Ok(()), screen) => screen.iter().for_each(|screen| screen.window.request_redraw()),
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // A surface must go before its display does.
        self.screen = None;
    }
}

pub fn play() -> Result {
    println!("{KEYS}");
    let (game, last_frame) = (Game::new("game.hztg".into())?, Instant::now());
    let mut app = App {
        game,
        screen: None,
        held: HashSet::new(),
        cursor: [0.0; 2],
        is_dragging: false,
        last_frame,
        outcome: Ok(()),
    };
    EventLoop::new()?.run_app(&mut app)?;
    app.outcome
}
