//! The stages of the pipe that add fields to a record.

/// A stage that adds fields.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Makes records of transcripts, and prices them.
    Pair,
    /// Says what each call was for.
    Classify,
    /// Says what each saver would have saved.
    Intercept,
}

impl Stage {
    /// Every stage, in the order of the pipe.
    pub const ALL: [Stage; 3] = [Stage::Pair, Stage::Classify, Stage::Intercept];

    /// The name of its program.
    pub fn name(self) -> &'static str {
        match self {
            Stage::Pair => "pair",
            Stage::Classify => "classify",
            Stage::Intercept => "intercept",
        }
    }
}
