//! Decodes and parses XML.

use encoding_rs::Encoding;
use roxmltree::Document;

use super::fault::{Outcome, ensure, fault};

/// The parser recurses, so deeper elements would overflow the stack.
const MAX_DEPTH: usize = 100;

/// The text of a file, in the encoding that its byte-order mark or its XML declaration names, or else in UTF-8.
pub(crate) fn decode(bytes: &[u8]) -> String {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(100)]);
    let label = start.strip_prefix("<?xml").and_then(|it| it.split_once("encoding")?.1.split(['"', '\'']).nth(1));
    // A declaration that can be read as bytes is not in UTF-16, whatever it says.
    let named = label.and_then(|label| Encoding::for_label(label.as_bytes())).map(Encoding::output_encoding);
    named.unwrap_or(encoding_rs::UTF_8).decode(bytes).0.into()
}

pub(crate) fn parse(text: &str) -> Outcome<Document<'_>> {
    let (mut depth, mut rest) = (0_usize, text);
    while let Some((_, tag)) = rest.split_once('<') {
        // Comments, character data and instructions may hold what looks like tags.
        let skipped = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")].into_iter().find(|it| tag.starts_with(it.0));
        if let Some((open, close)) = skipped {
            rest = tag[open.len()..].split_once(close).map_or("", |(_, after)| after);
            continue;
        }
        ensure!(!tag.starts_with('!'), "its XML has a DOCTYPE; remove it");
        // Only a `>` outside quotes ends a tag.
        let mut quote = None;
        let end = tag.find(|letter| {
            match quote {
                None if matches!(letter, '"' | '\'') => quote = Some(letter),
                Some(open) if open == letter => quote = None,
                _ => {}
            }
            quote.is_none() && letter == '>'
        });
        let (tag, after) = tag.split_at(end.unwrap_or(tag.len()));
        depth = if tag.starts_with('/') { depth.saturating_sub(1) } else { depth + usize::from(!tag.ends_with('/')) };
        ensure!(depth <= MAX_DEPTH, "its XML is past the limit of {MAX_DEPTH} elements within each other");
        rest = after;
    }
    Document::parse(text.trim_start()).map_err(|error| fault!("its XML is damaged: {error}"))
}
