//! Well-known text (WKT) of version 1, ESRI's dialect of it, and version 2.
//!
//! `proj4wkt` parses it and translates the projection. The name, the code and the vertical part are read here.

use std::{fmt, io};

use proj4wkt::parser::{self, Attribute, Processor};

use super::{Crs, Kind, System};

/// The parser recurses. Real text is nested seven deep at most.
const MAX_DEPTH: usize = 32;

const PROJECTED: &[&str] = &["PROJCS", "PROJCRS", "PROJECTEDCRS"];
const GEOGRAPHIC: &[&str] = &["GEOGCS", "GEOGCRS", "GEOGRAPHICCRS", "GEODCRS", "GEODETICCRS"];
const LOCAL: &[&str] = &["LOCAL_CS", "ENGCRS", "ENGINEERINGCRS"];
const VERTICAL: &[&str] = &["VERT_CS", "VERTCS", "VERTCRS", "VERTICALCRS"];
const UNIT: &[&str] = &["UNIT", "LENGTHUNIT", "ANGLEUNIT"];

/// `KEYWORD[value,value,…]`.
struct Node {
    /// In upper case.
    keyword: String,
    values: Vec<Value>,
}

enum Value {
    Quoted(String),
    /// A number or a word.
    Bare(String),
    Node(Node),
}

struct TreeBuilder;

impl<'a> Processor<'a> for TreeBuilder {
    type Err = io::Error;
    type Output = Node;

    fn process<I>(&self, keyword: &'a str, _depth: usize, attributes: I) -> io::Result<Node>
    where
        I: Iterator<Item = Attribute<'a, Node>>,
    {
        let values = attributes.map(|attribute| match attribute {
            Attribute::Quoted(text) => Value::Quoted(text.into()),
            Attribute::Number(text) | Attribute::Label(text) => Value::Bare(text.into()),
            Attribute::Keyword(_, node) => Value::Node(node),
        });
        Ok(Node { keyword: keyword.to_ascii_uppercase(), values: values.collect() })
    }
}

impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.keyword)?;
        for (index, value) in self.values.iter().enumerate() {
            out.write_str(if index == 0 { "[" } else { "," })?;
            match value {
                Value::Quoted(text) => write!(out, "\"{text}\"")?,
                Value::Bare(text) => out.write_str(text)?,
                Value::Node(node) => node.fmt(out)?,
            }
        }
        out.write_str("]")
    }
}

impl Node {
    fn children(&self) -> impl Iterator<Item = &Self> {
        self.values.iter().filter_map(|value| if let Value::Node(node) = value { Some(node) } else { None })
    }

    fn is(&self, keywords: &[&str]) -> bool {
        keywords.contains(&self.keyword.as_str())
    }

    fn child(&self, keywords: &[&str]) -> Option<&Self> {
        self.children().find(|child| child.is(keywords))
    }

    /// The first node below it that has one of the keywords, at any depth.
    fn find(&self, keywords: &[&str]) -> Option<&Self> {
        self.children().find_map(|child| if child.is(keywords) { Some(child) } else { child.find(keywords) })
    }

    fn text(&self, index: usize) -> &str {
        match self.values.get(index) {
            Some(Value::Quoted(text) | Value::Bare(text)) => text,
            _ => "",
        }
    }

    fn number(&self, index: usize) -> Option<f64> {
        self.text(index).parse().ok()
    }

    /// Metres or radians per unit. Version 2 may give the unit with each axis.
    fn unit(&self) -> Option<f64> {
        self.child(UNIT).or_else(|| self.child(&["AXIS"])?.child(UNIT))?.number(1).filter(|unit| unit.is_normal())
    }

    fn epsg(&self) -> Option<u16> {
        self.child(&["AUTHORITY", "ID"]).filter(|id| id.text(0).eq_ignore_ascii_case("epsg"))?.text(1).parse().ok()
    }

    fn system(&self) -> System {
        let translated = || match proj4wkt::wkt_to_projstring(&self.to_string()) {
            Ok(proj) => System::from_proj(&proj),
            Err(_) => System::UNKNOWN,
        };
        let known = |system: &System| system.kind != Kind::Unknown;
        let coded = self.epsg().map(|code| Crs::from_epsg(code).system).filter(known);
        if self.is(GEOGRAPHIC) {
            let system = Some(coded.unwrap_or_else(translated)).filter(System::is_geographic);
            // A degree is written in radians, to as few as eight digits.
            let degrees = self.unit().map(f64::to_degrees).filter(|degrees| (degrees - 1.0).abs() > 1e-5);
            return system.unwrap_or(System::DEGREES).with_unit(degrees.unwrap_or(1.0));
        }
        let method = self.find(&["PROJECTION", "METHOD"]).map(|method| method.text(0));
        let system = match (coded.filter(|system| !system.is_geographic()), method) {
            (Some(coded), _) => coded,
            _ if self.is(LOCAL) => System::plane(1.0),
            (_, method) if [self.text(0), method.unwrap_or_default()].into_iter().any(Crs::names_web_mercator) => {
                Crs::web_mercator().system
            }
            _ => translated(),
        };
        self.unit().map_or(system, |unit| system.with_unit(unit))
    }

    /// Of a vertical system: metres per unit, negative for depths.
    fn height_unit(&self) -> Option<f64> {
        let is_down = |child: &Self| match child.keyword.as_str() {
            "AXIS" => child.text(1).eq_ignore_ascii_case("down"),
            "PARAMETER" => child.text(0).eq_ignore_ascii_case("direction") && child.number(1) == Some(-1.0),
            _ => false,
        };
        self.unit().map(|unit| if self.children().any(is_down) { -unit } else { unit })
    }
}

/// The parser wants no blanks between values. `None` if the text is nested past the limit.
fn compact(text: &str) -> Option<String> {
    let (mut compact, mut depth, mut is_quoted) = (String::new(), 0_usize, false);
    for letter in text.chars() {
        is_quoted ^= letter == '"';
        match letter {
            _ if is_quoted => compact.push(letter),
            '[' | '(' => {
                depth = Some(depth + 1).filter(|&depth| depth <= MAX_DEPTH)?;
                compact.push('[');
            }
            ']' | ')' => {
                depth = depth.checked_sub(1)?;
                compact.push(']');
            }
            _ if letter.is_whitespace() => {}
            _ => compact.push(letter.to_ascii_uppercase()),
        }
    }
    Some(compact)
}

/// `None` if the text is not WKT, or has no horizontal system.
pub(super) fn read(text: &str) -> Option<Crs> {
    // ESRI writes the vertical system after the horizontal one, and not within a common node.
    let all = format!("ALL[{}]", compact(text)?.replace("]VERTCS[", "],VERTCS["));
    let root = parser::parse(&all, &TreeBuilder).ok()?;
    let map = root.find(&[PROJECTED, GEOGRAPHIC, LOCAL].concat())?;
    let height_unit = root.find(VERTICAL).and_then(Node::height_unit);
    Some(Crs { epsg: map.epsg(), wkt: Some(text.into()), height_unit, ..map.system().into() }.named(map.text(0)))
}
