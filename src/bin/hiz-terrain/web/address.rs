//! The page's address, whose parameters are the window's flags.

use clap::{CommandFactory, Parser};
use hiz_terrain::{Cull, Lod};

use crate::args::{debug_name, mode_name};
use crate::flight::route::Key;
use crate::window::{Viewer, WindowArgs, rounded_hour};

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, args_override_self = true)]
struct Address {
    #[command(flatten)]
    window: WindowArgs,
}

/// Parses the URL's parameters as flags. A parameter that names no flag is ignored, since the sites that pass a link on
/// add their own.
pub fn parse(parameters: &[(String, String)]) -> Result<WindowArgs, String> {
    let command = Address::command();
    let flag = |(key, value): &(String, String)| {
        let argument = command.get_arguments().find(|argument| argument.get_long() == Some(key))?;
        match (argument.get_action().takes_values(), value.to_lowercase().as_str()) {
            (false, "" | "1" | "true" | "yes" | "on") => Some(format!("--{key}")),
            (false, "0" | "false" | "no" | "off") => None,
            // The `+` of `summit+90` and of a height above the ground is read as a space in an address.
            _ => Some(format!("--{key}={}", value.replace(' ', "+"))),
        }
    };
    let Address { window } = Address::try_parse_from(parameters.iter().filter_map(flag)).map_err(|error| {
        let message = error.to_string().replace("--", "");
        format!("in the address: {}", message.lines().next().unwrap_or_default().trim_start_matches("error: "))
    })?;
    window.settings().map_err(|error| {
        format!("in the address: {}", error.to_string().replace("--", "").trim_start_matches("error: ").trim_end())
    })?;
    Ok(window)
}

/// The flags that keys can change, as a query. An empty value stands for a flag that is not given.
pub fn of_view(viewer: &Viewer, cull: Cull) -> String {
    let (settings, caves) = (&viewer.settings, viewer.settings.cave_culling);
    let cave_stages = match (caves.search, caves.occlusion) {
        (true, true) => "",
        (true, false) => "search",
        (false, true) => "occlusion",
        (false, false) => "frustum",
    };
    let flags = [
        ("camera", Key::new(0.0, &viewer.camera()).as_flag()),
        // The camera has its yaw and pitch by now.
        ("look-at", String::new()),
        ("cull", mode_name(cull)),
        ("time", viewer.moment().map_or(rounded_hour(settings.sun.hour()).to_string(), |it| it.to_string())),
        ("select", format!("{:?}", settings.select).to_lowercase()),
        ("lod", if settings.lod == Lod::Distance { "distance" } else { "" }.into()),
        ("debug", settings.debug.map(debug_name).unwrap_or_default()),
        ("plant-cull", format!("{:?}", settings.plant_cull).to_lowercase()),
        ("outline-hidden", if settings.outline_hidden_plants { "1" } else { "" }.into()),
        ("cave-cull", cave_stages.into()),
        ("cave-budget", caves.step_budget.map(|steps| steps.to_string()).unwrap_or_default()),
    ];
    flags.map(|(key, value)| format!("{key}={value}")).join("&")
}
