//! Which of a user's names may stand in C and C++.

const KEYWORDS: &str = "alignas alignof asm auto bool case catch char concept const constexpr default delete do \
    double enum explicit export extern false float friend goto inline int long mutable namespace new noexcept nullptr \
    operator private protected public register requires restrict short signed sizeof static struct switch template \
    this throw true typedef typeid typename typeof union unsigned using virtual void volatile xor I NULL EOF complex \
    errno linux stderr stdin stdout unix and_eq bitand bitor compl not_eq or_eq xor_eq co_await co_return co_yield \
    const_cast dynamic_cast reinterpret_cast static_cast consteval constinit decltype static_assert thread_local";

/// Functions of the C library that emitted code calls, or that its headers declare and few programs could do without.
const TAKEN: &str = "abort abs bsearch calloc ceil ceilf div exit floor floorf fma fmaf free index main malloc memcmp \
    memcpy memmove memset printf puts qsort rand random realloc rename rint rintf snprintf sqrt sqrtf system \
    trunc truncf atof atoi atol getc getchar getenv labs ldiv llabs putc putchar remove rewind strtod strtof vsnprintf \
    fclose fflush fgets fopen fprintf fputs fread fwrite memchr scanf sprintf strcat strchr strcmp strcpy strlen strstr";

const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt copysign cos cosh cospi erf erfc exp exp10 exp2 expm1 \
    fabs fdim fmax fmin fmod frexp gamma hypot j0 j1 jn ldexp lgamma log log10 log1p log2 logb modf nextafter pow \
    remainder round rsqrt scalb sin sincos sinh sinpi tan tanh tgamma y0 y1 yn";

/// Others that a kernel might well be called. A program that linked it would call it in their place.
const SYSTEM: &str = "accept access alarm bind clock close connect dup error fork kill link listen nice open pause pipe \
    poll raise read recv select send shutdown signal sleep socket stat sync time times truncate wait warn write";

const HEADERS: &str = "alloca assert ctype endian features fenv limits locale math memory sched search stdint stdio \
    stdlib string strings threads values";

/// As `int64_t` or `INT64_MAX`, which a header may define.
fn is_reserved(name: &str) -> bool {
    let is_macro = |suffix| name.ends_with(suffix) && !name.contains(|c: char| c.is_ascii_lowercase());
    let is_type = name
        .strip_suffix("_t")
        .is_some_and(|stem| stem.contains("int") || stem.contains("char") || ["size", "ptrdiff"].contains(&stem));
    is_among(KEYWORDS, name) || is_type || ["_MAX", "_MIN", "_WIDTH"].into_iter().any(is_macro)
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !name.starts_with("isobit_")
        // These belong to the compiler, as `_Bool` and `__LINE__` do.
        && !name.strip_prefix('_').is_some_and(|rest| rest.starts_with(|c: char| c == '_' || c.is_ascii_uppercase()))
}

/// Whether a function may be exported under the name, and any warning. The error is the reason.
pub fn check_name(name: &str) -> Result<Option<String>, String> {
    if !is_identifier(name) || is_reserved(name) || is_among(TAKEN, name) {
        return Err(format!("`{name}` cannot name a function in C; choose another with --name"));
    }
    let is_math = is_among(MATH, name) || name.strip_suffix(['f', 'l']).is_some_and(|stem| is_among(MATH, stem));
    let clash = match () {
        _ if is_math => Some("is also in C's math library, and a program cannot use both"),
        _ if is_among(SYSTEM, name) => Some("is also in the C library, and a program cannot use both"),
        _ => is_among(HEADERS, name).then_some("also names one of the system's headers, which this one would hide"),
    };
    Ok(clash.map(|clash| format!("`{name}` {clash}; choose another with --name")))
}

/// The nearest name for a parameter that is not yet `taken`, which it joins.
pub fn parameter(wanted: &str, taken: &mut Vec<String>) -> String {
    let mut name = if is_identifier(wanted) { wanted.to_owned() } else { format!("argument{}", taken.len()) };
    while is_reserved(&name) || taken.contains(&name) {
        name.push('_');
    }
    taken.push(name.clone());
    name
}

/// As a string literal.
pub fn quoted(text: &str) -> String {
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) && !b"\"\\?".contains(&byte);
    let spell = |byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("\\{byte:03o}") };
    format!("\"{}\"", text.bytes().map(spell).collect::<String>())
}
