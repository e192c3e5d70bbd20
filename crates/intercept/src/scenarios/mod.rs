//! The built-in scenarios that a rule file can express. `{name}` in one stands for an option's value.

use weighbridge_cli::config::ConfigFile;
use weighbridge_cli::run::Result;

use crate::Options;
use crate::rules::Rules;
use crate::shunt::percent;

const BUILT_IN: [(&str, &str); 3] = [
    ("rtk.toml", include_str!("rtk.toml")),
    ("habits.toml", include_str!("habits.toml")),
    ("article.toml", include_str!("article.toml")),
];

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
        let text = values.iter().fold(template.to_owned(), |text, (name, value)| text.replace(name, value));
        rules.add(&ConfigFile::built_in(name, &text), false)?;
    }
    for path in &options.rules {
        rules.add(&ConfigFile::read(path)?, true)?;
    }
    Ok(rules)
}
