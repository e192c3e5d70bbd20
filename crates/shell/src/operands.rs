//! Tells a program's operands from its options' values.
//!
//! After an option that is not listed, nothing says which words are operands, so there is no answer.

/// A program's options. Each list has names with their dashes, and spaces between them.
#[derive(Clone, Copy)]
pub struct Syntax {
    /// Options with no value.
    pub switches: &'static str,
    /// Options whose value is attached, or else is the next word.
    pub with_value: &'static str,
    /// Options that have a value only if it is attached, as in `-i.bak`.
    pub with_suffix: &'static str,
}

/// A command's arguments, sorted out.
#[derive(Default)]
pub struct Arguments<'a> {
    /// The listed options that were given.
    options: Vec<&'static str>,
    /// The words that are neither options nor their values.
    pub operands: Vec<&'a str>,
}

impl Arguments<'_> {
    /// Whether any of these options was given.
    pub fn has(&self, names: &[&str]) -> bool {
        self.options.iter().any(|option| names.contains(option))
    }
}

const SED: Syntax = Syntax {
    switches: "-n -E -r -s -u -z -a --quiet --silent --regexp-extended --null-data --separate --posix",
    with_value: "-e -f -l --expression --file --line-length",
    with_suffix: "-i -I --in-place",
};
/// sed's options for changing its files.
pub const SED_IN_PLACE: [&str; 3] = ["-i", "-I", "--in-place"];

impl Syntax {
    /// Whether `word` is a listed option, or a cluster of them, that leaves the next word alone.
    pub fn is_complete(&self, word: &str) -> bool {
        self.read_option(word, &mut Vec::new()) == Some(false)
    }

    /// Sorts out `words` as getopt does. With `-n` taking a value, `-qn 5 a` has the one operand `a`.
    pub fn parse<'a>(&self, words: &[&'a str]) -> Option<Arguments<'a>> {
        let mut found = Arguments::default();
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            if word == "--" {
                found.operands.extend(words.by_ref());
            } else if !word.starts_with('-') {
                found.operands.push(word);
            } else if self.read_option(word, &mut found.options)? {
                words.next();
            }
        }
        Some(found)
    }

    /// Adds the options in `word` to `options`, and says whether the next word is a value.
    fn read_option(&self, word: &str, options: &mut Vec<&'static str>) -> Option<bool> {
        if word.starts_with("--") {
            let name = word.split('=').next()?;
            let find = |list: &'static str| list.split(' ').find(|listed| *listed == name);
            let with_value = find(self.with_value);
            let listed = with_value.or_else(|| find(self.switches)).or_else(|| find(self.with_suffix));
            options.extend(listed);
            return if word.contains('=') { Some(false) } else { listed.map(|_| with_value.is_some()) };
        }
        // A digit is a count, as in `head -20`.
        for (at, letter) in word.bytes().enumerate().skip(1).filter(|(_, letter)| !letter.is_ascii_digit()) {
            let find = |list: &'static str| list.split(' ').find(|name| name.as_bytes() == [b'-', letter]);
            if let Some(option) = find(self.with_value) {
                options.push(option);
                return Some(at + 1 == word.len());
            }
            if let Some(option) = find(self.with_suffix) {
                options.push(option);
                break;
            }
            options.push(find(self.switches)?);
        }
        Some(false)
    }
}

/// sed's arguments, with its files alone as operands: `f` in `-n 1p f`, `-e 1p f` and `-i bak s/a/b/ f`.
pub fn of_sed<'a>(words: &[&'a str]) -> Option<Arguments<'a>> {
    let mut words = words.to_vec();
    // BSD sed takes the backup's ending as a word of its own, where GNU sed has its script.
    let ends_in_place = |word: &str| {
        word.strip_suffix(['i', 'I']).is_some_and(|rest| rest.starts_with('-') && SED.is_complete(rest))
    };
    if let Some(at) = words.windows(2).position(|pair| ends_in_place(pair[0]) && is_backup_ending(pair[1])) {
        words.remove(at + 1);
    }
    let mut arguments = SED.parse(&words)?;
    if !arguments.has(&["-e", "-f", "--expression", "--file"]) && !arguments.operands.is_empty() {
        arguments.operands.remove(0);
    }
    Some(arguments)
}

/// Whether `word` is neither an option nor a script that edits, such as `3d` or `s/a/b/`.
fn is_backup_ending(word: &str) -> bool {
    let command = word.trim_start_matches(|letter: char| letter.is_ascii_digit() || ",$".contains(letter));
    let has_address = command.len() < word.len() && command.len() == 1;
    let has_script_marks = word.contains(['/', '\\', ' ', '|', ';', '{', '\n']);
    let is_substitution = command.strip_prefix('s').is_some_and(|rest| {
        rest.chars().next().is_some_and(|mark| mark.is_ascii_punctuation() && rest.matches(mark).count() >= 3)
    });
    let is_option = word.starts_with("--") || (word.starts_with('-') && SED.parse(&[word]).is_some());
    !is_option && !has_address && !has_script_marks && !is_substitution
}

/// The files of a cmdlet: those of `-Path a,b`, or else of the first word that is no option's value. An
/// option that is not known to be a switch is taken to have a value.
pub fn of_cmdlet<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    let mut words = arguments.iter().copied().peekable();
    let mut files = None;
    while let Some(word) = words.next() {
        let Some(option) = word.strip_prefix('-') else {
            files = files.or(Some(word));
            continue;
        };
        let mut parts = option.splitn(2, ':');
        let name = parts.next().unwrap_or_default().to_ascii_lowercase();
        if ["raw", "wait", "force", "asbytestream", "append", "nonewline", "passthru"].contains(&&*name) {
            continue;
        }
        let mut value = parts.next().filter(|value| !value.is_empty());
        value = value.or_else(|| words.next_if(|next| !next.starts_with('-')));
        if matches!(&*name, "path" | "literalpath" | "lp" | "filepath") {
            files = value;
            break;
        }
        // The rest of a list, as in `-Exclude a, b`.
        while value.is_some_and(|value| value.ends_with(',')) {
            value = words.next();
        }
    }
    files.map_or(Vec::new(), |files| files.split(',').collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seds_script_is_not_its_file() {
        let lines = "-n 1p f;-e 1p f;-ne 1p f;-i  s/a/b/ f;-i .bak s/a/b/ f;-i bak s/a/b/ f;-i 3d f;\
                     -Ei s#a#b# f;-i -e 1d f;-l 5 p f;--expression=p f;-i.bake s/a/b/ f;-i -bak s/a/b/ f";
        for line in lines.split(';') {
            let words: Vec<&str> = line.split(' ').collect();
            assert_eq!(of_sed(&words).unwrap().operands, ["f"], "{line}");
        }
        assert!(of_sed(&["--new", "a", "b", "c"]).is_none());
    }
}
