use super::is_whitespace;

/// `Number.isInteger`.
pub fn is_integer(number: f64) -> bool {
    number.is_finite() && number.trunc() == number
}

/// `Number.isSafeInteger`.
pub fn is_safe_integer(number: f64) -> bool {
    number.abs() < (1u64 << 53) as f64 && number == number as i64 as f64
}

/// `String(number)`.
pub fn number_to_text(number: f64) -> String {
    ryu_js::Buffer::new().format(number).to_owned()
}

/// `Number(text)`, where that is finite.
pub fn number_from_text(text: &str) -> Option<f64> {
    let text = text.trim_matches(is_whitespace);
    let radix = match text.as_bytes() {
        [] => return Some(0.0),
        [b'0', b'x' | b'X', _, ..] => 16,
        [b'0', b'o' | b'O', _, ..] => 8,
        [b'0', b'b' | b'B', _, ..] => 2,
        _ => return text.parse().ok().filter(|number: &f64| number.is_finite()),
    };
    let digits = Some(&text[2..]).filter(|digits| !digits.starts_with('+'))?;
    u128::from_str_radix(digits, radix).ok().map(|integer| integer as f64)
}
