//! The page's address, whose parameters are the window's flags.

use std::cell::RefCell;

use clap::{Args, CommandFactory, Parser};
use hiz_terrain::{Cull, Scene};

use super::disk::is_local;
use crate::args::{InputArgs, SceneArgs, mode_name, view_flags};
use crate::document::flags_between;
use crate::window::{Navigation, Viewer, WindowArgs};

/// The keys whose values are words or names, in which a space is meant.
const TEXTS: [&str; 5] = ["credit", "drape", "land-cover", "overlay", "route"];

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, args_override_self = true)]
pub struct Address {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    pub window: WindowArgs,
}

/// The flags of an address that say what is shown, as against how.
#[derive(Clone)]
pub struct SceneFlags(InputArgs, SceneArgs);

impl SceneFlags {
    pub fn lay_over(&self, scene: &mut Scene) -> hiz_terrain::Result<()> {
        self.0.lay_over(scene).map(|()| self.1.lay_over(scene))
    }
}

thread_local! {
    /// Flags that wait for a file of the user's, and that file's name if the address gives one.
    pub static AWAITED: RefCell<Option<(Option<String>, SceneFlags)>> = const { RefCell::new(None) };
}

impl Address {
    /// Parses the URL's parameters as flags. A parameter that names no flag is ignored, since the sites that pass a link
    /// on add their own.
    pub fn from_parameters(parameters: &[(String, String)]) -> Result<Self, String> {
        let command = Self::command();
        let flag = |(key, value): &(String, String)| {
            let argument = command.get_arguments().find(|argument| argument.get_long() == Some(key))?;
            match (argument.get_action().takes_values(), value.to_lowercase().as_str()) {
                (false, "" | "1" | "true" | "yes" | "on") => Some(format!("--{key}")),
                (false, "0" | "false" | "no" | "off") => None,
                _ if TEXTS.contains(&key.as_str()) => Some(format!("--{key}={value}")),
                // The `+` of `summit+90` and of a height above the ground is read as a space in an address.
                _ => Some(format!("--{key}={}", value.replace(' ', "+"))),
            }
        };
        let explain = |error: &dyn ToString| {
            let message = error.to_string().replace("--", "");
            format!("in the address: {}", message.lines().next().unwrap_or_default().trim_start_matches("error: "))
        };
        let address = Self::try_parse_from(parameters.iter().filter_map(flag)).map_err(|error| explain(&error))?;
        address.window.settings().map_err(|error| explain(&error))?;
        Ok(address)
    }

    pub fn scene_flags(&self) -> SceneFlags {
        SceneFlags(self.input.clone(), self.window.draw.scene.clone())
    }
}

/// The keys that [`of_view`] may write.
pub fn own_keys() -> Vec<String> {
    let command = SceneArgs::augment_args(InputArgs::augment_args(clap::Command::new("page")));
    let of_view =
        view_flags(&Default::default()).map(|flag| flag.0).into_iter().chain(["cull", "move", "still", "target-fps"]);
    command
        .get_arguments()
        .filter_map(|it| it.get_long())
        .chain(of_view.map(|key| key as &str))
        .map(Into::into)
        .collect()
}

/// The parameters that give the view, each key followed by its value.
pub fn of_view(viewer: &Viewer, cull: Cull) -> Vec<String> {
    let (mut scene, as_opened) = (viewer.scene(), &viewer.session.world.document.as_opened);
    // A clock that runs would change the address all the time.
    scene.clock = if viewer.is_still { scene.clock } else { as_opened.clock };
    let flags = flags_between(as_opened, &scene);
    // No link leads to a file on the user's machine.
    let has_own_file = |key: &str| {
        flags.iter().any(|flag| flag.0 == key && flag.1.iter().any(|it| it.split([',', '=']).any(is_local)))
    };
    let of_scene = flags
        .iter()
        .filter(|flag| !has_own_file(&flag.0))
        .map(|(key, value)| (&**key, value.clone().or(Some(String::new()))));
    let of_window = [
        // What the browser chose is not passed on, as another may do better.
        ("cull", (viewer.settings.cull != Cull::Auto).then(|| mode_name(cull))),
        (
            "move",
            Some(viewer.navigation()).filter(|&it| it != Navigation::Orbit).map(|it| format!("{it:?}").to_lowercase()),
        ),
        ("still", viewer.is_still.then(String::new)),
        ("target-fps", (viewer.target_fps != 60.0).then(|| viewer.target_fps.to_string())),
    ];
    let given = of_scene
        .chain(of_window)
        .chain(view_flags(&viewer.settings))
        .filter_map(|(key, value)| Some([key.into(), value?]));
    given.flatten().collect()
}
