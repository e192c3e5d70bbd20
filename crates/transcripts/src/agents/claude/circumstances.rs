//! The members of a response's line that tell how and where its request was made.

use std::cell::RefCell;
use std::sync::Arc;

use weighbridge_json::{Result, Scanner, Str};

use crate::circumstances::{CacheDiagnosis, Circumstances, Repeated};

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

/// The texts of the last response that this thread parsed.
#[derive(Default)]
struct LastTexts {
    branch: Repeated,
    entrypoint: Repeated,
    effort: Repeated,
    skill: Repeated,
}

thread_local! {
    static LAST: RefCell<LastTexts> = RefCell::default();
}

impl<'a> RawCircumstances<'a> {
    /// Reads `message.diagnostics`.
    pub fn read_diagnostics(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        self.miss_reason = scanner.field("cache_miss_reason", |it| it.field("type", Scanner::string))?;
        Ok(())
    }

    /// The branch, which other lines than a response's have too.
    pub fn branch(&self) -> Option<Arc<str>> {
        let text = self.branch?.text();
        LAST.with_borrow_mut(|last| last.branch.share(&text))
    }

    /// What the members say.
    pub fn finish(&self) -> Circumstances {
        let branch = self.branch();
        LAST.with_borrow_mut(|last| Circumstances {
            branch,
            entrypoint: self.entrypoint.and_then(|text| last.entrypoint.share(&text.text())),
            effort: self.effort.and_then(|text| last.effort.share(&text.text())),
            skill: self.skill.and_then(|text| last.skill.share(&text.text())),
            diagnosis: self.miss_reason.map(|reason| diagnosis(reason.escaped())),
            cache_seconds: match self.cache_lifetime {
                "5m" => Some(300),
                "1h" => Some(3600),
                _ => None,
            },
        })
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
