//! The assumptions and warnings that reading a file collects for the user.

#[derive(Debug, Default, Clone)]
pub(crate) struct Notes {
    /// What the file did not say, each with the flag that changes it.
    pub assumptions: Vec<String>,
    /// What may look wrong.
    pub warnings: Vec<String>,
    pub credit: Option<String>,
}

impl Notes {
    pub fn append(&mut self, mut other: Self) {
        self.assumptions.append(&mut other.assumptions);
        self.credit = self.credit.take().or(other.credit);
        self.warnings.append(&mut other.warnings);
    }
}
