//! Keys with values, from a flag such as `rock.jpg,size=3,tint=1,0.9,0.8` or from a table of a scene file.
//!
//! Every value is text, as a flag would spell it, so that one parser and one set of messages serve both.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use toml::de::DeValue;
use toml::value::Datetime;
use toml::{Spanned, Value};

use super::text::SceneText;
use crate::error::{Error, Result, require};
use crate::sources::fault::Outcome;

/// Keys that mean `true` when they stand alone.
const SWITCHES: [&str; 2] = ["tiled", "shadow"];

/// A table of a scene file, or a string in its flag's syntax.
pub(super) enum Entry {
    Table(Vec<(String, Spanned<Value>)>),
    Flag(String),
    List(Vec<Spanned<Entry>>),
}

impl Entry {
    /// The entries of a key that takes one or a list.
    pub fn each(value: &Option<Spanned<Self>>) -> &[Spanned<Self>] {
        match value.as_ref().map(Spanned::get_ref) {
            Some(Self::List(entries)) => entries,
            _ => value.as_slice(),
        }
    }
}

impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // An untagged enum would lose the spans.
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Entry;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("one table or string")
            }

            fn visit_str<E>(self, text: &str) -> Result<Entry, E> {
                Ok(Entry::Flag(text.into()))
            }

            fn visit_seq<S: SeqAccess<'de>>(self, mut list: S) -> Result<Entry, S::Error> {
                std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Entry::List)
            }

            fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Entry, M::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Entry::Table)
            }
        }
        deserializer.deserialize_any(Either)
    }
}

/// The implied keys of the values that begin a flag's text.
#[derive(Clone, Copy)]
pub(super) enum Head {
    /// `VALUE,KEY=VALUE…`
    One(&'static str),
    /// `VALUE=VALUE,KEY=VALUE…`
    Two(&'static str, &'static str),
}

pub(super) struct KeyValues<'a> {
    /// The pairs that have not been taken yet: key, value and span in the scene file.
    pairs: Vec<(String, String, Range<usize>)>,
    /// The keys that have been asked for.
    known: Vec<&'static str>,
    scene: Option<(SceneText<'a>, Range<usize>)>,
}

/// One point or a list of them, where a point is `"X,Y,Z"` or `[X, Y, Z]`.
pub(super) fn points(value: &Spanned<Value>, scene: SceneText) -> Outcome<Vec<String>> {
    // TOML reads `+2` as 2, but in a point it is above the ground. So numbers are taken as they were typed.
    fn typed(value: &Spanned<DeValue>, text: &str) -> String {
        match value.get_ref() {
            DeValue::Array(each) => Vec::from_iter(each.iter().map(|it| typed(it, text))).join(","),
            DeValue::String(point) => point.to_string(),
            DeValue::Integer(whole) if whole.radix() != 10 => {
                i64::from_str_radix(whole.as_str(), whole.radix()).unwrap_or(i64::MAX).to_string()
            }
            _ => text[value.span()].replace('_', ""),
        }
    }
    let text = scene.text.get(value.span()).unwrap_or_default();
    let whole = DeValue::parse(text).map_err(|_| scene.fault(value.span(), "expected a point, not a table"))?;
    Ok(match whole.get_ref() {
        DeValue::Array(each) if each.iter().all(|it| it.get_ref().is_str() || it.get_ref().is_array()) => {
            each.iter().map(|it| typed(it, text)).collect()
        }
        _ => vec![typed(&whole, text)],
    })
}

/// A value of a scene file, as a flag has it.
pub(super) fn spelled(value: &Value) -> Result<String> {
    Ok(match value {
        Value::String(text) => text.clone(),
        Value::Integer(number) => number.to_string(),
        Value::Boolean(truth) => truth.to_string(),
        Value::Float(number) => number.to_string(),
        // TOML reads 17:30:00 without quotes as a time.
        Value::Datetime(Datetime { date: None, time: Some(time), .. }) => format!("{}:{:02}", time.hour, time.minute),
        Value::Datetime(moment) => moment.to_string(),
        Value::Array(values) => values.iter().map(spelled).collect::<Result<Vec<_>>>()?.join(","),
        other => return Err(Error::Invalid(format!("expected a number or a string, not a {}", other.type_str()))),
    })
}

/// `KEY=VALUE`, if the text begins with a word and `=`.
pub(super) fn keyed(text: &str) -> Option<(&str, &str)> {
    let is_word = |key: &str| !key.is_empty() && key.chars().all(|it| it.is_ascii_alphabetic() || "-_".contains(it));
    text.split_once('=').map(|(key, value)| (key.trim(), value)).filter(|(key, _)| is_word(key))
}

fn plain_key(key: &str) -> String {
    key.to_ascii_lowercase().replace('_', "-")
}

impl<'a> KeyValues<'a> {
    /// A comma ends a value only before `KEY=`, so lists and file names may hold commas.
    pub fn from_flag(text: &str, head: Head) -> Self {
        let mut pairs = Vec::new();
        let (unsaid, rest) = match head {
            Head::One(key) => (key, text),
            Head::Two(first, second) => {
                let (value, rest) = text.split_once('=').unwrap_or((text, ""));
                pairs.push((first.to_owned(), value.to_owned(), 0..0));
                (second, rest)
            }
        };
        for (index, piece) in rest.split(',').enumerate().filter(|_| !rest.trim().is_empty()) {
            match (keyed(piece), pairs.last_mut()) {
                (Some((key, value)), _) => pairs.push((key.into(), value.into(), 0..0)),
                (None, _) if SWITCHES.contains(&&*piece.trim().to_lowercase()) => {
                    pairs.push((piece.trim().into(), "true".into(), 0..0));
                }
                (None, Some((_, value, _))) if index > 0 => *value += &format!(",{piece}"),
                (None, _) => pairs.push((unsaid.into(), piece.into(), 0..0)),
            }
        }
        Self { pairs, known: Vec::new(), scene: None }
    }

    pub fn from_scene(entry: &Spanned<Entry>, head: Head, scene: SceneText<'a>) -> Outcome<Self> {
        let pairs = match entry.get_ref() {
            Entry::Flag(text) => {
                let pairs = Self::from_flag(text, head).pairs;
                pairs.into_iter().map(|(key, value, _)| (key, value, entry.span())).collect()
            }
            Entry::List(_) => return Err(scene.fault(entry.span(), "expected one table or string, not a list")),
            Entry::Table(table) => {
                let pair = |(key, value): &(String, Spanned<Value>)| {
                    if key.eq_ignore_ascii_case("at") {
                        return Ok((key.clone(), points(value, scene)?.join(","), value.span()));
                    }
                    Ok((key.clone(), Self::one(value, scene, |text| Ok(text.to_owned()))?, value.span()))
                };
                table.iter().map(pair).collect::<Outcome<_>>()?
            }
        };
        Ok(Self { pairs, known: Vec::new(), scene: Some((scene, entry.span())) })
    }

    /// A value that stands alone in a scene.
    pub fn one<T>(value: &Spanned<Value>, scene: SceneText, parse: impl FnOnce(&str) -> Result<T>) -> Outcome<T> {
        scene.at(value.span(), spelled(value.get_ref()).and_then(|text| parse(&text)))
    }

    /// Adds a line number to an error in a scene file: the value's line, or else the table's.
    fn located<T>(&self, span: Option<Range<usize>>, result: Result<T>) -> Result<T> {
        let Some((scene, table)) = &self.scene else { return result };
        result.map_err(|error| Error::Invalid(scene.with_line(span.unwrap_or(table.clone()), error)))
    }

    /// The keys that have not been taken, with their values.
    pub fn rest(&self) -> BTreeMap<String, String> {
        self.pairs.iter().map(|(key, value, _)| (plain_key(key), value.trim().into())).collect()
    }

    /// Parses the value of a key, if it is there.
    pub fn take<T>(&mut self, key: &'static str, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        self.known.push(key);
        let is_it = |pair: &mut (String, _, _)| plain_key(&pair.0) == key;
        match &self.pairs.extract_if(.., is_it).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [(_, value, span)] => {
                let parsed = parse(value.trim()).map_err(|error| Error::Invalid(format!("{key}: {error}")));
                self.located(Some(span.clone()), parsed.map(Some))
            }
            [.., (_, _, span)] => {
                self.located(Some(span.clone()), Err(Error::Invalid(format!("{key} is given twice"))))
            }
        }
    }

    /// A file's name, joined to the scene's folder.
    pub fn take_path(&mut self, key: &'static str) -> Result<Option<PathBuf>> {
        let folder = self.scene.as_ref().map(|(scene, _)| scene.folder.to_owned()).unwrap_or_default();
        self.take(key, |name| {
            require!(!name.is_empty(), "the file's name is missing");
            Ok(folder.join(name))
        })
    }

    /// Refuses any key that was not taken, and then makes the result, whose failure gets the table's line.
    pub fn finish<T>(self, make: impl FnOnce() -> Result<T>) -> Result<T> {
        let Some((key, _, span)) = self.pairs.first() else { return self.located(None, make()) };
        let cause = format!("unknown key {key:?}; the keys are {}", self.known.join(", "));
        self.located(Some(span.clone()), Err(Error::Invalid(cause)))
    }
}

pub(super) fn number(text: &str) -> Result<f64> {
    let number = text.trim().replace('−', "-").parse().ok().filter(|number: &f64| !number.is_nan());
    number.ok_or_else(|| Error::Invalid(format!("{:?} is not a number", text.trim())))
}

pub(super) fn numbers(text: &str) -> Result<Vec<f64>> {
    text.split(',').map(number).collect()
}

/// A number, or one in hundredths that ends in `%`.
pub(super) fn share(text: &str) -> Result<f64> {
    text.trim().strip_suffix('%').map_or_else(|| number(text), |percent| Ok(number(percent)? / 100.0))
}
