//! Keeps passwords and tokens out of all that gpusetup prints or stores.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde_json::Value;

/// What stands in a secret's place.
const MASK: &str = "****";

/// How the name of a variable, option or URL parameter ends when its value is secret.
const NAME: &str = r"(?:token|passw(?:or)?d|secret|(?:api|access|secret)[-_]?key|signature|credentials?|_(?:pass|pat|key))";
/// A switch such as `-DCHECK_SIGNATURE=OFF` is none.
const HARMLESS: [&str; 8] = ["on", "off", "true", "false", "yes", "no", "0", "1"];

/// In each, the one group is the secret.
static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    // All of a shell's word, whose parts may be quoted. A requirement such as `tiktoken==1` is no value.
    let part = r#"'[^']*'|"[^"]*"|\\."#;
    let value = format!(r#"((?:{part}|[^\s'"=])(?:{part}|[^\s'"])*)"#);
    let patterns = [
        // People leave `/` and `@` in a password as they are. What follows a host's name is its port.
        r"://([^/\s:]*:(?:[0-9]*[^0-9/\s]\S*|[0-9]*)|[\w-]+:[0-9]+/[^\s/]*)@".to_owned(),
        // The user's name may be the token itself.
        r#"https?://([^/\s"]+)@"#.to_owned(),
        r"https?://[^/\s]+/t/([^/\s]+)/".to_owned(),
        r"proxy[= ]'?([^\s:/']+:[^\s/]\S*)@".to_owned(),
        format!(r#"[?&](?:[\w-]*{NAME}|key|sig|pass|pwd|auth)=([^\s&'"]+)"#),
        format!(r"'[\w.-]*{NAME}=([^'=][^']*)'"),
        format!(r"(?:^|[^\w?&.-])[\w.-]*{NAME}={value}"),
        format!(r"--[\w-]*{NAME} +{value}"),
        // Docker's `--user 1000:1000` has no letters, and pip's has no value.
        r"(?:^|\s)(?:-u|--(?:proxy-)?user)[ =]?'?[^\s:]*[a-z][^\s:]*:([^\s'/][^\s']*)".to_owned(),
        r#"(?:authorization: *(?:bearer|basic|token) +|(?:-token|api-key): *)([^\s'"]+)"#
            .to_owned(),
    ];
    patterns.iter().filter_map(|pattern| Regex::new(&format!("(?i-u){pattern}")).ok()).collect()
});

pub(crate) fn redact(text: &str) -> String {
    let mask = |found: &Captures| {
        let (whole, secret) = (found.get_match(), found.get(1));
        let is_harmless = |secret: &[u8]| {
            HARMLESS.iter().any(|word| secret.eq_ignore_ascii_case(word.as_bytes()))
        };
        let mut text = whole.as_bytes().to_vec();
        if let Some(secret) = secret.filter(|secret| !is_harmless(secret.as_bytes())) {
            text.splice(secret.start() - whole.start()..secret.end() - whole.start(), MASK.bytes());
        }
        text
    };
    let masked = PATTERNS.iter().fold(text.as_bytes().to_vec(), |text, pattern| {
        pattern.replace_all(&text, mask).into_owned()
    });
    String::from_utf8_lossy(&masked).into_owned()
}

/// One argument, in which a value runs to the end whatever it holds.
fn redact_word(word: &str) -> String {
    let name = word.split_once('=').map(|(name, _)| name).filter(|name| !name.contains([' ', '?']));
    let masked = redact(word);
    let start = name.map(|name| format!("{name}={MASK}"));
    start.filter(|start| masked.starts_with(&format!("{start} "))).unwrap_or(masked)
}

pub(crate) fn holds_any(text: &str) -> bool {
    redact(text) != text
}

/// In a list of words, one may also be secret because of the option before it.
pub(crate) fn redact_json(value: &mut Value) {
    match value {
        Value::String(text) => *text = redact_word(text),
        Value::Object(fields) => fields.values_mut().for_each(redact_json),
        Value::Array(items) => {
            for index in (0..items.len()).rev() {
                let option = index.checked_sub(1).and_then(|before| items[before].as_str());
                let is_its_value =
                    option.zip(items[index].as_str()).is_some_and(|(option, word)| {
                        !holds_any(option)
                            && !holds_any(word)
                            && holds_any(&format!("{option} {word}"))
                    });
                if is_its_value {
                    items[index] = MASK.into();
                }
                redact_json(&mut items[index]);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_are_masked_however_they_are_written() {
        for (text, masked) in [
            ("-i https://me:hunter2@host/simple x@y", "-i https://****@host/simple x@y"),
            ("https://me:p@ss/w0rd@host/simple", "https://****@host/simple"),
            ("https://me:1234@host:8080/", "https://****@host:8080/"),
            ("git+https://ghp_abc@host/a.git@v1", "git+https://****@host/a.git@v1"),
            ("postgres://me:é@host", "postgres://****@host"),
            ("https://host/a?X-Amz-Signature=1f&b=2", "https://host/a?X-Amz-Signature=****&b=2"),
            ("make HF_TOKEN=abc all", "make HF_TOKEN=**** all"),
            ("make 'PASSWORD=a b' all", "make 'PASSWORD=****' all"),
            ("wget --http-password abc x", "wget --http-password **** x"),
            (
                "https://me@corp.com:a/2@host https://me:12/a@host",
                "https://****@host https://****@host",
            ),
            ("https://host/t/ab-12/channel", "https://host/t/****/channel"),
            ("pip --proxy me:abc@host:8080", "pip --proxy ****@host:8080"),
            (r"sh -c 'make TOKEN='\''abc'\'''", "sh -c 'make TOKEN=****"),
            ("DB_PASS=a&b NGC_KEY=c x", "DB_PASS=**** NGC_KEY=**** x"),
            ("curl -ume:1234 x", "curl -ume:**** x"),
            ("curl -u me:abc x", "curl -u me:**** x"),
            ("-H 'Authorization: Bearer abc'", "-H 'Authorization: Bearer ****'"),
        ] {
            assert_eq!(redact(text), masked);
            assert_eq!(redact(masked), masked);
        }
    }

    #[test]
    fn what_only_looks_alike_stays() {
        for text in [
            "https://host.example:8080/a.git@v1",
            "git+ssh://git@host/a.git",
            "path+file:///a/b#c@0.1.0",
            "docker run -u 1000:1000 nvcr.io/a:b@sha256:1f",
            "pip install --user git+https://host/a.git tiktoken==0.7.0",
            "cmake -DCHECK_SIGNATURE=OFF https_proxy=http://host:3128",
            "error: expected ';' before '}' token",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn json_is_masked_word_by_word() {
        let mut value = json!({ "command": ["x", "--token", "abc", "http://a:b@c", "SECRET=a b"] });
        redact_json(&mut value);
        assert_eq!(
            value,
            json!({ "command": ["x", "--token", "****", "http://****@c", "SECRET=****"] })
        );
    }
}
