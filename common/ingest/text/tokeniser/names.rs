//! A name without what people type either way: case, accents, punctuation and invisible characters.

use caseless::Caseless;
use icu_properties::props::{
    DefaultIgnorableCodePoint, GeneralCategory, GeneralCategoryGroup, Script,
};
use icu_properties::{CodePointMapData, CodePointSetData};
use unicode_normalization::UnicodeNormalization;

use super::push_char;

/// What people type for an apostrophe. Unicode takes some for letters, and some for symbols.
const APOSTROPHES: [char; 12] = ['’', '‘', '‛', '´', 'ʼ', 'ʻ', 'ʹ', 'ʾ', 'ʿ', '′', '׳', '״'];
/// It only stretches an Arabic word.
const TATWEEL: char = '\u{640}';
const BREVE: char = '\u{306}';
const DIAERESIS: char = '\u{308}';

/// Fills `name` with the folded text, its words set off by single spaces. With `closes_up`, no dash,
/// slash or dot parts a word.
pub fn write_name(text: &str, closes_up: bool, name: &mut Vec<u8>) {
    if text.is_ascii() {
        write_words(
            text.chars().map(|c| c.to_ascii_lowercase()),
            closes_up,
            name,
        );
    } else {
        write_words(plain_letters(text).nfc(), closes_up, name);
    }
}

fn plain_letters(text: &str) -> String {
    let ignorable = CodePointSetData::new::<DefaultIgnorableCodePoint>();
    let decomposed = text
        .chars()
        .map(|c| if APOSTROPHES.contains(&c) { '\'' } else { c })
        .nfkd()
        .default_case_fold()
        .filter(|&c| c != TATWEEL && !ignorable.contains(c));
    let (mut letters, mut base) = (String::new(), ' ');
    for c in decomposed {
        if is_in(GeneralCategoryGroup::Mark, c) {
            letters.extend(makes_another_letter(base, c).then_some(c));
            continue;
        }
        base = c;
        // Unicode does not take letters such as ł, ø and ı apart.
        if !c.is_ascii() && script(c) == Script::Latin {
            let ascii = any_ascii::any_ascii_char(c).chars();
            letters.extend(ascii.map(|c| c.to_ascii_lowercase()));
        } else {
            letters.push(c);
        }
    }
    letters
}

/// Otherwise the mark is an accent, or a vowel point that most writers leave out.
fn makes_another_letter(base: char, mark: char) -> bool {
    match script(base) {
        // As in й, ў and ї; but ё is commonly typed as е.
        Script::Cyrillic => mark == BREVE || (mark == DIAERESIS && base != 'е'),
        Script::Latin
        | Script::Greek
        | Script::Arabic
        | Script::Hebrew
        | Script::Syriac
        | Script::Common => false,
        _ => true,
    }
}

fn write_words(folded: impl Iterator<Item = char>, closes_up: bool, name: &mut Vec<u8>) {
    name.clear();
    name.push(b' ');
    let (mut folded, mut previous) = (folded.chain([' ']).peekable(), ' ');
    while let Some(c) = folded.next() {
        if !separates(c) {
            push_char(name, c);
            previous = c;
        } else if previous != ' '
            && !folded
                .peek()
                .is_some_and(|&next| joins(previous, c, next, closes_up))
        {
            name.push(b' ');
            previous = ' ';
        }
    }
}

/// Whether `c` is a dot or an apostrophe inside a word. A decimal point is not: 1.5 is not 15.
fn joins(previous: char, c: char, next: char, closes_up: bool) -> bool {
    let is_in_number = previous.is_numeric() && next.is_numeric();
    let is_joiner = match c {
        '.' | '·' | '\'' | '`' => closes_up || !is_in_number,
        '-' | '‐' | '/' => closes_up,
        _ => false,
    };
    is_joiner && !separates(next)
}

fn separates(c: char) -> bool {
    const SEPARATORS: GeneralCategoryGroup = GeneralCategoryGroup::Punctuation
        .union(GeneralCategoryGroup::Separator)
        .union(GeneralCategoryGroup::Control);
    !c.is_ascii_alphanumeric() && (c == '`' || is_in(SEPARATORS, c))
}

fn is_in(group: GeneralCategoryGroup, c: char) -> bool {
    group.contains(CodePointMapData::<GeneralCategory>::new().get(c))
}

fn script(c: char) -> Script {
    CodePointMapData::<Script>::new().get(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folded(text: &str) -> String {
        let mut name = Vec::new();
        write_name(text, false, &mut name);
        String::from_utf8(name).unwrap()
    }

    #[test]
    fn what_people_type_either_way_is_ignored() {
        for (text, plain) in [
            (" ＰＡＬＭ,\u{a0}inc。", " palm inc "),
            ("Straße e\u{301}", " strasse e "),
            (
                "Żółwiórka Søren Đặng Œuvre",
                " zolwiorka soren dang oeuvre ",
            ),
            ("Işık İŞLERİ Əli", " isik isleri eli "),
            ("L.L.C. O'Neil O’Neil O´Neil", " llc oneil oneil oneil "),
            ("Hawaiʻi St. John's", " hawaii st johns "),
            ("a\u{200b}b\u{ad}c\u{feff}\u{200f}", " abc "),
            ("مَخْبَـــزُ أحمد", " مخبز احمد "),
            ("שָׁלוֹם", " שלום "),
            ("Άλφα Пётр", " αλφα петр "),
            (" -- ", " "),
        ] {
            assert_eq!(folded(text), plain);
        }
    }

    #[test]
    fn marks_that_make_another_letter_stay() {
        for text in ["किताब", "ข้าว", "パン が", "한국", "мій їжак", "1 5"]
        {
            assert_eq!(folded(text), format!(" {text} "));
        }
        assert_eq!(folded("ﾊﾟﾝ"), " パン ");
        assert_eq!(folded("Studio 1.5"), " studio 1 5 ");
    }
}
