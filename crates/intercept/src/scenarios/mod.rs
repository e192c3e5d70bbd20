//! The built-in scenarios that a rule file can express. `{name}` in one stands for an option's value.

use weighbridge_cli::config::ConfigFile;
use weighbridge_cli::run::Result;

use crate::rules::{Origin, Rules};
use crate::{Options, percent};

/// Each file's name and text.
const BUILT_IN: [(&str, &str); 3] = [
    ("rtk.toml", include_str!("rtk.toml")),
    ("habits.toml", include_str!("habits.toml")),
    ("article.toml", include_str!("article.toml")),
];

/// The built-in scenarios with the options' values filled in, and then the user's.
pub fn load(options: &Options) -> Result<Rules> {
    let values = [
        ("{min_lines}", options.threshold().to_string()),
        ("{rate}", format!("{:?}", options.rate)),
        ("{percent}", percent(options.rate)),
        ("{cap_lines}", options.cap_lines.to_string()),
        ("{screenshot_tokens}", options.screenshot_tokens.to_string()),
    ];
    let mut rules = Rules::default();
    for (name, template) in BUILT_IN {
        let mut text = template.to_owned();
        for (placeholder, value) in &values {
            text = text.replace(placeholder, value);
        }
        rules.add(&ConfigFile::built_in(name, &text), Origin::BuiltIn)?;
    }
    for path in &options.rules {
        rules.add(&ConfigFile::read(path)?, Origin::User)?;
    }
    Ok(rules)
}
