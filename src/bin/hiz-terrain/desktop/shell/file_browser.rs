//! A dialog that chooses files or a folder. It is part of the picture, so it needs nothing of the desktop round it.

use std::path::{Path, PathBuf};

use egui::{ScrollArea, Ui};

use crate::document::has_extension;
use crate::window::Purpose;
use crate::window::interface::theme::{self, GAP};
use crate::window::interface::widgets::{button, dialog, labelled, note, row_button, text, toggle};

const SIZE: egui::Vec2 = egui::vec2(560.0, 620.0);

struct Entry {
    name: String,
    path: PathBuf,
    /// A folder has none.
    bytes: Option<u64>,
    is_chosen: bool,
}

pub struct FileBrowser {
    /// `None` chooses the folder to save in.
    pub purpose: Option<Purpose>,
    pub folder: PathBuf,
    entries: std::io::Result<Vec<Entry>>,
}

/// Folders first, and then the files that have one of the extensions, or all if there are none.
fn entries(folder: &Path, extensions: &[&str]) -> std::io::Result<Vec<Entry>> {
    let entry = |found: std::fs::DirEntry| {
        let (name, path) = (found.file_name().to_string_lossy().into_owned(), found.path());
        let bytes = Some(path.metadata().ok()?).filter(|metadata| !metadata.is_dir()).map(|metadata| metadata.len());
        let fits = bytes.is_none() || extensions.is_empty() || has_extension(&path, extensions);
        (fits && !name.starts_with('.')).then_some(Entry { name, path, bytes, is_chosen: false })
    };
    let mut all = Vec::from_iter(folder.read_dir()?.flatten().filter_map(entry));
    all.sort_by_cached_key(|entry| (entry.bytes.is_some(), entry.name.to_lowercase()));
    Ok(all)
}

impl FileBrowser {
    pub fn new(purpose: Option<Purpose>, folder: &Path) -> Self {
        let folder = folder.join(".").canonicalize().ok().or_else(dirs::home_dir).unwrap_or_default();
        Self { entries: entries(&folder, purpose.map_or(&[], Purpose::extensions)), purpose, folder }
    }

    fn wants_folder(&self) -> bool {
        matches!(self.purpose, None | Some(Purpose::Folder))
    }

    /// Returns what was chosen, once the dialog closes. After "Cancel" that is nothing.
    pub fn show(&mut self, ui: &Ui) -> Option<Vec<PathBuf>> {
        let size = SIZE.min(ui.ctx().content_rect().size() - egui::Vec2::splat(2.0 * GAP)) - egui::Vec2::splat(24.0);
        dialog(ui, "files", theme::panel().fill(theme::PANEL.to_opaque()), |ui| self.contents(ui, size))
    }

    fn contents(&mut self, ui: &mut Ui, size: egui::Vec2) -> Option<Vec<PathBuf>> {
        ui.set_width(size.x);
        let (row, wants_folder, mut next) = (ui.spacing().interact_size.y, self.wants_folder(), None);
        ui.horizontal(|ui| {
            let places = [("Up", self.folder.parent().map(PathBuf::from)), ("Home", dirs::home_dir())];
            places.into_iter().for_each(|(name, place)| next = place.filter(|_| button(ui, name)).or(next.take()));
            let typed = text(ui, "Folder", &self.folder.to_string_lossy(), ui.available_width());
            next = typed.map(|typed| self.folder.join(typed.trim())).or(next.take());
        });
        let (mut chosen, height) = (None, (size.y - 2.0 * row - 8.0).max(row));
        let list = ScrollArea::vertical()
            .id_salt(&self.folder)
            .auto_shrink(false)
            .max_height(height)
            .min_scrolled_height(height);
        match &mut self.entries {
            Err(error) => note(ui, format!("This folder cannot be read: {error}")),
            Ok(entries) => {
                list.show_rows(ui, row, entries.len(), |ui, visible| {
                    for entry in &mut entries[visible] {
                        let detail = entry.bytes.map_or("folder".into(), |it| indicatif::DecimalBytes(it).to_string());
                        let is_offered = entry.bytes.is_none() || !wants_folder;
                        let response =
                            ui.add_enabled_ui(is_offered, |ui| row_button(ui, &entry.name, &detail, entry.is_chosen));
                        match response.inner.clicked() {
                            true if entry.bytes.is_none() => next = Some(entry.path.clone()),
                            true if entry.is_chosen && response.inner.double_clicked() => {
                                chosen = Some(vec![entry.path.clone()])
                            }
                            is_clicked => entry.is_chosen ^= is_clicked,
                        }
                    }
                });
            }
        }
        let marked = self.entries.iter().flatten().filter(|entry| entry.is_chosen).map(|entry| entry.path.clone());
        let marked = if wants_folder { vec![self.folder.clone()] } else { marked.collect() };
        let hint = match marked.len() {
            _ if wants_folder => "Go into the folder".into(),
            0 => "Pick one or more files".into(),
            count => format!("{count} chosen"),
        };
        labelled(ui, &hint, |ui| {
            if ui.add_enabled_ui(!marked.is_empty(), |ui| toggle(ui, "Choose", true)).inner {
                chosen = Some(marked);
            }
            chosen = button(ui, "Cancel").then(Vec::new).or(chosen.take());
        });
        match next {
            Some(file) if file.is_file() && !wants_folder => return Some(vec![file]),
            Some(folder) if folder.is_dir() => *self = Self::new(self.purpose, &folder),
            _ => {}
        }
        chosen
    }
}
