//! The members of a response's line that tell how and where its request was made.

use crate::label::Label;
use weighbridge_json::{Result, Scanner, Str};

use crate::circumstances::{CacheDiagnosis, Circumstances};

/// Those members, as they were logged.
#[derive(Default)]
pub struct RawCircumstances<'a> {
    pub branch: Option<Str<'a>>,
    pub entrypoint: Option<Str<'a>>,
    pub effort: Option<Str<'a>>,
    pub skill: Option<Str<'a>>,
    pub cache_lifetime: &'a str,
    miss_reason: Option<Str<'a>>,
}

impl<'a> RawCircumstances<'a> {
    /// Reads `message.diagnostics`.
    pub fn read_diagnostics(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        self.miss_reason = scanner.field("cache_miss_reason", |it| it.field("type", Scanner::string))?;
        Ok(())
    }

    /// What the members say.
    pub fn finish(&self) -> Circumstances {
        Circumstances {
            branch: Label::of_json(self.branch),
            entrypoint: Label::of_json(self.entrypoint),
            effort: Label::of_json(self.effort),
            skill: Label::of_json(self.skill),
            diagnosis: self.miss_reason.map(|reason| diagnosis(reason.escaped())),
            cache_seconds: match self.cache_lifetime {
                "5m" => Some(300),
                "1h" => Some(3600),
                _ => None,
            },
        }
    }
}

fn diagnosis(reason: &str) -> CacheDiagnosis {
    match reason {
        "model_changed" => CacheDiagnosis::ModelChanged,
        "tools_changed" => CacheDiagnosis::ToolsChanged,
        "system_changed" => CacheDiagnosis::SystemChanged,
        "messages_changed" => CacheDiagnosis::MessagesChanged,
        "previous_message_not_found" => CacheDiagnosis::PreviousNotFound,
        _ => CacheDiagnosis::Unavailable,
    }
}
