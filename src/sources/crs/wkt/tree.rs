//! The syntax of well-known text: `KEYWORD[value,value,…]`, where a value may be another of these.

/// The nesting limit, since dropping and searching a tree recurse. Real text is nested seven deep at most.
const MAX_DEPTH: usize = 32;

#[derive(Default)]
pub(super) struct WktNode {
    /// The node's keyword, in upper case.
    pub keyword: String,
    /// The node's names, words and numbers, without quotes.
    texts: Vec<String>,
    pub children: Vec<WktNode>,
}

impl WktNode {
    /// A root without a keyword that holds the text's nodes. `None` if the brackets do not pair, or nest past the
    /// limit.
    pub fn parse(text: &str) -> Option<Self> {
        let (mut parents, mut node) = (Vec::new(), Self::default());
        let (mut word, mut is_quoted) = (None::<String>, false);
        for letter in text.chars() {
            match letter {
                '"' => (is_quoted, word) = (!is_quoted, word.or(Some(String::new()))),
                _ if is_quoted => word.get_or_insert_default().push(letter),
                '[' | '(' if parents.len() == MAX_DEPTH => return None,
                '[' | '(' => {
                    let child = Self { keyword: word.take()?.to_ascii_uppercase(), ..Self::default() };
                    parents.push(std::mem::replace(&mut node, child));
                }
                ']' | ')' => {
                    node.texts.extend(word.take());
                    let child = std::mem::replace(&mut node, parents.pop()?);
                    node.children.push(child);
                }
                ',' => node.texts.extend(word.take()),
                _ if letter.is_whitespace() => {}
                _ => word.get_or_insert_default().push(letter),
            }
        }
        parents.is_empty().then_some(node)
    }

    pub fn is(&self, keywords: &[&str]) -> bool {
        keywords.contains(&self.keyword.as_str())
    }

    pub fn child(&self, keywords: &[&str]) -> Option<&Self> {
        self.children.iter().find(|child| child.is(keywords))
    }

    /// The first node below it that has one of the keywords, at any depth.
    pub fn find(&self, keywords: &[&str]) -> Option<&Self> {
        self.children.iter().find_map(|child| if child.is(keywords) { Some(child) } else { child.find(keywords) })
    }

    pub fn text(&self, index: usize) -> &str {
        self.texts.get(index).map_or("", String::as_str)
    }

    pub fn number(&self, index: usize) -> Option<f64> {
        self.text(index).parse().ok()
    }

    /// The node's first text in lower case, with only letters and digits. That form is alike in all dialects.
    pub fn plain_name(&self) -> String {
        self.text(0).chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
    }
}
