//! Writes a scene: as the text of a scene file, or as the flags that give the same.

use std::path::Path;

use toml::Value;

use super::settings::{keyed, spelled};
use super::{LookOptions, Scene, VERSION};
use crate::error::{Error, Result};
use crate::sources::options::{Encoding, ReadOptions};
use crate::surface::images::{DrapeAlpha, ImageBounds};
use crate::surface::material::Material;
use crate::surface::rules::{AltitudeUnit, Band, Rule};
use crate::surface::sun::Sun;
use crate::water::Rivers;

/// Keys with their values, in the order in which they are written.
type Pairs = Vec<(String, Value)>;

/// The keys that have a value.
macro_rules! pairs {
    ($($key:literal: $value:expr),* $(,)?) => {
        [$(($key, $value.map(Value::from))),*]
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value?)))
            .collect::<Pairs>()
    };
}

fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into()
}

fn name(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

/// The `f64` that has the same digits.
fn widened(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(number.into())
}

fn unless<T: PartialEq>(value: T, usual: T) -> Option<T> {
    (value != usual).then_some(value)
}

fn time_of_day(sun: Sun) -> String {
    let (hours, minutes) = (sun.hour(), (60.0 * sun.hour()).round());
    if (60.0 * hours - minutes).abs() < 1e-6 {
        format!("{}:{:02}", minutes as u32 / 60, minutes as u32 % 60)
    } else {
        ((hours * 1e8).round() / 1e8).to_string()
    }
}

fn bounds(placement: ImageBounds) -> Option<Value> {
    match placement {
        ImageBounds::Auto => None,
        ImageBounds::Map => Some("map".into()),
        ImageBounds::Bounds(edges) => Some(edges.to_vec().into()),
    }
}

fn rule(rule: &Rule) -> Pairs {
    let (usual, plain) = (Rule::new(rule.material), |number: f64| number.to_string());
    let height = |number: f64| match rule.altitude_unit {
        AltitudeUnit::Metres => plain(number),
        AltitudeUnit::Relief => format!("{}%", (number * 1e12).round() / 1e10),
    };
    let band = |band: Band, spell: &dyn Fn(f64) -> String| {
        let [low, high] = [band.low, band.high].map(|end| if end.is_finite() { spell(end) } else { String::new() });
        (band != Band::ANY).then(|| format!("{low}..{high}~{}", spell(band.blend)))
    };
    pairs![
        "material": Some(rule.material.name()),
        "slope": band(rule.slope, &plain),
        "altitude": band(rule.altitude, &height),
        "north-drop": unless(rule.north_drop, 0.0).filter(|_| rule.altitude != Band::ANY).map(height),
        "curvature": band(rule.curvature, &plain),
        "cover": unless(rule.cover, usual.cover),
        "patch-size": unless(rule.patch_size, usual.patch_size),
    ]
}

fn reading(options: &ReadOptions) -> Pairs {
    pairs![
        "spacing": options.spacing.map(|[x, z]| if x == z { Value::from(x) } else { vec![x, z].into() }),
        "height-range": options.height_range.map(Vec::from),
        "height-scale": options.height_scale,
        "height-offset": options.height_offset,
        "encoding": options.encoding.map(|it| if it == Encoding::Terrarium { "terrarium" } else { "terrain-rgb" }),
        "raw": options.raw.map(|layout| layout.to_string()),
        "nodata": options.nodata,
        "flip-rows": unless(options.flip_rows, false),
        "despike": unless(options.despike, false),
        "exaggerate": options.exaggerate,
    ]
}

/// The materials that are changed, by name.
fn materials(look: &LookOptions) -> impl Iterator<Item = (&'static str, Pairs)> {
    let all = Material::ALL.into_iter().zip(&look.materials).map(|(material, options)| {
        let files = options.files.as_ref();
        let normal = |directx| files.filter(|it| it.directx == directx).and_then(|it| it.normal.as_ref()).map(text);
        let pairs = pairs![
            "albedo": files.map(|it| text(&it.albedo)),
            "normal": normal(None),
            "normal-gl": normal(Some(false)),
            "normal-dx": normal(Some(true)),
            "roughness": files.and_then(|it| it.roughness.as_ref()).map(text),
            "height": files.and_then(|it| it.height.as_ref()).map(text),
            "occlusion": files.and_then(|it| it.occlusion.as_ref()).map(text),
            "size": options.size,
            "tint": options.tint.map(|tint| tint.map(widened).to_vec()),
            "tiled": unless(options.is_tiled, false),
        ];
        (material.name(), pairs)
    });
    all.filter(|(_, pairs)| !pairs.is_empty())
}

/// A key whose value is a list of tables.
struct List {
    key: &'static str,
    /// The flag that takes one of them, if there is one.
    flag: Option<&'static str>,
    /// `None` where the key is left out.
    entries: Option<Vec<Pairs>>,
}

impl Scene {
    /// The keys that have one value each. A flag has the same name.
    fn values(&self) -> Pairs {
        let layers = self.layers.map(|mut it| Vec::from_iter(it.named().into_iter().filter(|it| *it.1).map(|it| it.0)));
        let rivers = match self.look.rivers {
            Rivers::Own => None,
            Rivers::None => Some(Value::from("off")),
            Rivers::Traced => Some("on".into()),
            Rivers::TracedFrom(area) => Some(area.into()),
        };
        pairs![
            "place": self.place.map(|point| format!("{},{}", point.latitude, point.longitude)),
            "radius": self.radius,
            "tiles": self.tiles.clone(),
            "credit": self.credit.clone(),
            "camera": self.camera.clone(),
            "look-at": self.look_at.clone(),
            "fov": self.fov,
            "ortho": self.ortho,
            "far": self.far,
            "orbit": self.orbit.clone(),
            "route": self.route.as_ref().map(text),
            "time": self.moment.map(|moment| moment.to_string()).or(self.time.map(time_of_day)),
            "clock": self.clock,
            "haze": self.haze,
            "clouds": self.clouds,
            "look": self.preset.map(|preset| preset.name()),
            "flat-earth": unless(self.flat_earth, false),
            "contours": self.contours,
            "water-level": self.look.water_level,
            "rivers": rivers,
            "quality": self.quality.map(name),
            "antialias": self.antialias.map(name),
            "render-scale": self.render_scale,
            "pixel-error": self.pixel_error,
            "layers": layers,
        ]
    }

    fn land_cover(&self) -> Option<Pairs> {
        let cover = self.look.land_cover.as_ref()?;
        let classes = cover.legend.map(|legend| legend.name());
        Some(pairs!["file": Some(text(&cover.path)), "classes": classes, "bounds": bounds(cover.placement)])
    }

    fn lists(&self) -> [List; 7] {
        let drapes = self.look.drapes.iter().map(|drape| {
            pairs![
                "file": Some(text(&drape.path)),
                "opacity": unless(drape.opacity, 1.0).map(widened),
                "bounds": bounds(drape.placement),
                "alpha": unless(drape.alpha, DrapeAlpha::Auto).map(name),
                "bands": drape.bands.map(|bands| bands.map(|band| band as i64 + 1).to_vec()),
            ]
        });
        let splats = self.look.splats.iter().map(|splat| {
            let names = Vec::from_iter(splat.materials.iter().map(|it| it.map_or("-", Material::name)));
            pairs!["materials": Some(names), "file": Some(text(&splat.path)), "bounds": bounds(splat.placement)]
        });
        let overlays = self.overlays.iter().map(|overlay| {
            pairs![
                "file": Some(text(&overlay.path)),
                "color": overlay.color.map(|[red, green, blue]| format!("#{red:02x}{green:02x}{blue:02x}")),
                "width": overlay.width.map(widened),
                "label": overlay.label.clone(),
            ]
        });
        let models = self.models.iter().map(|model| {
            pairs![
                "file": Some(text(&model.path)),
                "at": Some(model.at.clone()),
                "yaw": unless(model.yaw, 0.0),
                "scale": unless(model.scale, 1.0).map(widened),
            ]
        });
        let blocks = self.blocks.iter().map(|model| {
            pairs![
                "file": Some(text(&model.path)),
                "at": Some(model.placement.at.to_vec()),
                "lift": unless(model.placement.lift, 0.0),
                "yaw": unless(90 * (model.placement.quarter_turns % 4), 0),
                "place": model.placement.digs.then_some("in"),
            ]
        });
        let plant = |plants: &super::PlantOptions| plants.pairs().into_iter().map(|it| (it.0, it.1.into())).collect();
        let list = |key, flag, entries: Vec<Pairs>| List { key, flag, entries: unless(entries, Vec::new()) };
        let (rules, plants) = (self.look.rules.as_ref(), self.plants.as_ref());
        [
            list("drape", Some("drape"), drapes.collect()),
            list("splats", Some("splat"), splats.collect()),
            List { key: "rules", flag: Some("rule"), entries: rules.map(|all| all.iter().map(rule).collect()) },
            List { key: "plants", flag: Some("plants"), entries: plants.map(|all| all.iter().map(plant).collect()) },
            list("overlay", Some("overlay"), overlays.collect()),
            list("model", Some("model"), models.collect()),
            list("blocks", None, blocks.collect()),
        ]
    }

    /// The text of a scene file that [`Scene::open`] reads as this scene. Paths are written as they are, so call
    /// [`Scene::relative_to`] first. It fails if one is not Unicode.
    pub fn to_toml(&self) -> Result<String> {
        if let Some(path) = self.files().iter().chain(&self.inputs).find(|path| path.to_str().is_none()) {
            return Err(Error::file(path, "a scene cannot hold a name that is not Unicode; rename the file"));
        }
        let lines = |pairs: &Pairs| pairs.iter().map(|(key, value)| format!("{key} = {value}\n")).collect::<String>();
        let table = |pairs: &Pairs| {
            format!("{{ {} }}", Vec::from_iter(pairs.iter().map(|(key, value)| format!("{key} = {value}"))).join(", "))
        };
        let head = pairs![
            "version": Some(VERSION),
            "inputs": unless(Vec::from_iter(self.inputs.iter().map(text)), Vec::new()),
            "edits": self.edits.as_ref().map(text),
        ];
        let mut out = lines(&[head, self.values(), pairs!["lake": unless(self.lakes.clone(), Vec::new())]].concat());
        out.extend(self.land_cover().map(|cover| format!("land-cover = {}\n", table(&cover))));
        for (key, entries) in self.lists().into_iter().filter_map(|list| Some((list.key, list.entries?))) {
            let rows: String = entries.iter().map(|entry| format!("    {},\n", table(entry))).collect();
            out += &format!("{key} = [\n{rows}]\n");
        }
        let sections = materials(&self.look).map(|(name, pairs)| (format!("materials.{name}"), pairs));
        for (title, pairs) in sections.chain([("read".into(), reading(&self.options))]).filter(|it| !it.1.is_empty()) {
            out += &format!("\n[{title}]\n{}", lines(&pairs));
        }
        Ok(out)
    }

    /// The flags for the scene, each with its value, which for a switch is `None`. The inputs are not among them, and no
    /// flag gives blocks or edits.
    #[doc(hidden)]
    pub fn flags(&self) -> Vec<(String, Option<String>)> {
        let spell = |value: &Value| spelled(value).unwrap_or_default();
        let entry = |flag: &str, pairs: &Pairs| {
            // The first value needs no key. A splat map's first two are joined by `=`.
            let pieces = pairs.iter().enumerate().map(|(nth, (key, value))| match (nth, spell(value)) {
                (0, value) if keyed(&value).is_none() => value,
                (0, value) => format!("{key}={value}"),
                (1, value) if flag == "splat" => format!("={value}"),
                (_, value) => format!(",{key}={value}"),
            });
            (flag.to_owned(), Some(pieces.collect()))
        };
        let plain = [reading(&self.options), self.values()].concat().into_iter();
        let mut flags = Vec::from_iter(plain.map(|(key, value)| (key, (!value.is_bool()).then(|| spell(&value)))));
        flags.extend(self.lakes.iter().map(|lake| ("lake".into(), Some(lake.clone()))));
        flags.extend(self.land_cover().map(|cover| entry("land-cover", &cover)));
        let material = |(name, pairs)| entry("material", &[pairs!["name": Some(name)], pairs].concat());
        flags.extend(materials(&self.look).map(material));
        for (flag, entries) in self.lists().into_iter().filter_map(|list| list.flag.zip(list.entries)) {
            flags.extend(entries.iter().map(|pairs| entry(flag, pairs)));
        }
        flags
    }
}
