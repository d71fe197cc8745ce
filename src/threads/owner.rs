//! Whom a thread belongs to, and the key that stands for each owner.

use serde::{Deserialize, Serialize};

use crate::json::{JsString, Object, is_integer, number_from_text, number_to_text};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase", expecting = "an owner")]
pub enum Owner {
    Leader {
        cwd: Option<JsString>,
        instance_id: Option<JsString>,
        /// pi-telegram drops this when it reads the file, and then deletes the topic as another leader's.
        telegram_profile: Option<JsString>,
        #[serde(flatten)]
        unknown: Object,
    },
    ManualFollower {
        instance_id: JsString,
        telegram_profile: Option<JsString>,
        #[serde(flatten)]
        unknown: Object,
    },
    PendingTopic {
        chat_id: f64,
        thread_id: f64,
        #[serde(flatten)]
        unknown: Object,
    },
    Legacy {
        key: JsString,
        #[serde(flatten)]
        unknown: Object,
    },
}

impl Owner {
    /// A key such as `profile:work:cwd:/srv/app`.
    pub fn key(&self) -> JsString {
        let join = |profile: &Option<JsString>, kind: &str, value: &[u8]| match filled(profile) {
            Some(profile) => {
                JsString::concat(&[b"profile:", profile.as_bytes(), b":", kind.as_bytes(), value])
            }
            None => JsString::concat(&[kind.as_bytes(), value]),
        };
        match self {
            Self::Leader { cwd, instance_id, telegram_profile, .. } => match filled(cwd) {
                Some(cwd) => join(telegram_profile, "cwd:", cwd.as_bytes()),
                None => join(
                    telegram_profile,
                    "leader:",
                    instance_id.as_ref().map_or(b"default", JsString::as_bytes),
                ),
            },
            Self::ManualFollower { instance_id, telegram_profile, .. } => {
                join(telegram_profile, "manual:", instance_id.as_bytes())
            }
            Self::PendingTopic { chat_id, thread_id, .. } => {
                format!("topic:{}:{}", number_to_text(*chat_id), number_to_text(*thread_id)).into()
            }
            Self::Legacy { key, .. } => join(&None, "legacy:", key.as_bytes()),
        }
    }

    /// Any text is some owner's key: one of no known form is a legacy owner's.
    pub fn from_key(key: &JsString) -> Self {
        Self::parse_key(key).unwrap_or_else(|| Self::Legacy { key: key.clone(), unknown: Object::default() })
    }

    fn parse_key(key: &JsString) -> Option<Self> {
        let (kind, rest) = key.split_once(b':');
        match kind.as_bytes() {
            b"profile" => {
                let (profile, rest) = rest?.split_once(b':');
                let (kind, value) = rest?.split_once(b':');
                Self::instance(&kind, value.unwrap_or_default(), Some(profile))
            }
            b"topic" => {
                let integer = |text: &JsString| number_from_text(text).filter(|number| is_integer(*number));
                let (chat, rest) = rest?.split_once(b':');
                let (chat_id, thread_id) = (integer(&chat)?, integer(&rest?.split_once(b':').0)?);
                Some(Self::PendingTopic { chat_id, thread_id, unknown: Object::default() })
            }
            _ => Self::instance(&kind, rest?, None),
        }
    }

    fn instance(kind: &JsString, value: JsString, telegram_profile: Option<JsString>) -> Option<Self> {
        let unknown = Object::default();
        Some(match kind.as_bytes() {
            b"cwd" => Self::Leader { cwd: Some(value), instance_id: None, telegram_profile, unknown },
            b"leader" => Self::Leader { cwd: None, instance_id: Some(value), telegram_profile, unknown },
            b"manual" => Self::ManualFollower { instance_id: value, telegram_profile, unknown },
            _ => return None,
        })
    }
}

/// The keys under which an owner may be stored: its key as it is spelled today, then as it was given.
pub fn spellings(key: &JsString) -> [JsString; 2] {
    [Owner::from_key(key).key(), key.clone()]
}

/// The text, unless it is absent or empty.
pub fn filled(text: &Option<JsString>) -> Option<&JsString> {
    text.as_ref()?.non_empty()
}
