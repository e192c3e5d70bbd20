//! The fields whose values come from a fixed list of words, as enums.

use weighbridge_json::{Result, Scanner};

use crate::{Field, Plain, Text, Value};

/// An enum whose variants are written as words in a record.
pub trait Vocabulary: Copy + PartialEq {
    /// The word for this variant.
    fn name(self) -> &'static str;

    /// The variant that `name` stands for.
    fn named(name: &str) -> Option<Self>;
}

/// The value of a field with a vocabulary. Users may edit records, so a word of their own is kept too.
#[derive(Clone, Debug, PartialEq)]
pub enum Word<'a, T> {
    /// A word of the vocabulary.
    Known(T),
    /// Any other word.
    Other(Text<'a>),
}

impl<'a, T: Vocabulary> Word<'a, T> {
    /// The variant that `word` stands for, or else the word itself.
    #[inline(always)]
    pub fn of(word: Text<'a>) -> Self {
        match T::named(&word) {
            Some(variant) => Word::Known(variant),
            None => Word::Other(word),
        }
    }

    /// The variant, if the word is in the vocabulary.
    pub fn known(&self) -> Option<T> {
        match self {
            Word::Known(variant) => Some(*variant),
            Word::Other(_) => None,
        }
    }

    /// The word as it is written.
    pub fn as_str(&self) -> &str {
        match self {
            Word::Known(variant) => variant.name(),
            Word::Other(word) => word,
        }
    }
}

impl<'a, T: Vocabulary> Field<'a> for Word<'a, T> {
    const EXPECTED: &'static str = "a string";
    const IS_TEXT: bool = true;

    #[inline(always)]
    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        Ok(Text::read(scanner)?.map(Word::of))
    }

    #[inline(always)]
    fn read_plain(plain: &mut Plain<'a>) -> Option<Self> {
        Text::read_plain(plain).map(Word::of)
    }

    fn as_text(&self) -> Option<&str> {
        Some(self.as_str())
    }

    fn write(&self, out: &mut Vec<u8>) {
        Text::Borrowed(self.as_str()).write(out);
    }

    fn value(&self) -> Option<Value<'_>> {
        Some(Value::Text(self.as_str().into()))
    }
}

/// Defines an enum and the word for each of its variants.
macro_rules! vocabulary {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)*
        }

        impl $name {
            /// The word that records have for it.
            pub const fn name(self) -> &'static str {
                match self {
                    $($name::$variant => $word,)*
                }
            }
        }

        impl Vocabulary for $name {
            fn name(self) -> &'static str {
                $name::name(self)
            }

            fn named(name: &str) -> Option<Self> {
                match name {
                    $($word => Some($name::$variant),)*
                    _ => None,
                }
            }
        }

        impl From<$name> for Word<'_, $name> {
            fn from(variant: $name) -> Self {
                Word::Known(variant)
            }
        }
    };
}

vocabulary! {
    /// What a record stands for.
    Kind {
        /// A tool call, with its result.
        Call = "call",
        /// What the person wrote.
        Prompt = "prompt",
        /// What the model wrote for the person.
        Reply = "reply",
        /// The model's reasoning.
        Thinking = "thinking",
        /// Text that the agent added to the conversation.
        Injected = "injected",
        /// The summary that replaces the history at a compaction.
        Summary = "summary",
        /// The system prompt and the tools' definitions.
        Baseline = "baseline",
        /// Tokens that were billed, and that nothing in the transcript explains.
        Unlogged = "unlogged",
        /// History carried in from before the period, or from the transcript that this one was forked from.
        Earlier = "earlier",
        /// One request to a model. It says when and why money was spent, where the other kinds say on what.
        Request = "request",
    }
}

vocabulary! {
    /// What a scenario's figure rests on, from the strongest to the weakest.
    Evidence {
        /// The arithmetic matched the real client's bill on a fixed conversation. That says nothing about
        /// the quality of the work.
        Verified = "verified",
        /// Results were put through the saver's own program.
        Replayed = "replayed",
        /// Worked out from the transcripts, under stated assumptions.
        Modelled = "modelled",
        /// It takes the saver's word for how much is cut.
        Claimed = "claimed",
    }
}

impl Kind {
    /// Whether the ledger makes records of this kind. They have a cost, and no content.
    pub fn is_from_ledger(self) -> bool {
        matches!(self, Kind::Baseline | Kind::Unlogged | Kind::Earlier)
    }
}

vocabulary! {
    /// What a transcript lacks, where it shows that something was billed.
    MissingCause {
        /// The usage of a compaction.
        Compaction = "compaction",
        /// The transcript of a subagent.
        Subagent = "subagent",
        /// The final output count of a response.
        Output = "output",
    }
}

vocabulary! {
    /// What a request was made for.
    Purpose {
        /// A response in a window.
        Turn = "turn",
        /// The summary of a compaction.
        Compaction = "compaction",
        /// An advisor's pass.
        Advisor = "advisor",
        /// Anything that only a running total shows, such as titles. One record may stand for several.
        Side = "side",
    }
}

vocabulary! {
    /// Why a request did not read from the cache what it could have.
    Miss {
        /// The model changed.
        Model = "model",
        /// The window was idle for longer than the cache lasts.
        Expired = "expired",
        /// The tools' definitions changed.
        Tools = "tools",
        /// The system prompt changed.
        System = "system",
        /// Earlier messages changed.
        Messages = "messages",
        /// The effort or the speed changed.
        Settings = "settings",
        /// Nothing was written to the cache either, as behind some gateways.
        Uncached = "uncached",
        /// The transcript does not tell.
        Unknown = "unknown",
    }
}

vocabulary! {
    /// How a hook that limits reads sees a call, before it looks at any file.
    ReadShape {
        /// The call reads a whole file, so the hook counts that file's lines.
        WholeFile = "whole-file",
        /// The call has an offset or a limit.
        Bounded = "bounded",
        /// The command has a pipe.
        Piped = "piped",
        /// The command has an output redirection.
        Redirected = "redirected",
        /// The word that the hook takes for the file names none.
        NoFile = "no-file",
    }
}

vocabulary! {
    /// What such a hook would do with a call.
    Verdict {
        /// It would deny the call.
        Block = "block",
        /// It would let the call run.
        Pass = "pass",
        /// The transcript does not show enough to tell.
        Unknown = "unknown",
    }
}

vocabulary! {
    /// Why a call got its [`Verdict`].
    Reason {
        /// The file is over the threshold.
        LongFile = "long-file",
        /// The file is within the threshold.
        ShortFile = "short-file",
        /// The transcript does not show which side of the threshold the file is on.
        LengthNotShown = "length-not-shown",
        /// A hook really did deny this call.
        AlreadyBlocked = "already-blocked",
        /// The command is not one of those that print a file.
        NotARead = "not-a-read",
        /// The hook does not watch this tool.
        OtherTool = "other-tool",
        /// The hook runs only in Claude Code.
        OtherAgent = "other-agent",
        /// See [`ReadShape::Bounded`].
        Bounded = "bounded",
        /// See [`ReadShape::Piped`].
        Piped = "piped",
        /// See [`ReadShape::Redirected`].
        Redirected = "redirected",
        /// See [`ReadShape::NoFile`].
        NoFile = "no-file",
    }
}
