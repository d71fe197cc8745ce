//! Whom a thread belongs to, and the key that stands for each owner.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::json::{JsString, Unknown, filled, is_integer, number_from_text, number_to_text};

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase", expecting = "an owner")]
pub enum Owner {
    Leader {
        cwd: Option<JsString>,
        instance_id: Option<JsString>,
        /// pi-telegram drops this when it reads the file, and then deletes the topic as another leader's.
        telegram_profile: Option<JsString>,
        #[serde(flatten)]
        unknown: Unknown,
    },
    ManualFollower {
        instance_id: JsString,
        telegram_profile: Option<JsString>,
        #[serde(flatten)]
        unknown: Unknown,
    },
    PendingTopic {
        chat_id: f64,
        thread_id: f64,
        #[serde(flatten)]
        unknown: Unknown,
    },
    Legacy {
        key: JsString,
        #[serde(flatten)]
        unknown: Unknown,
    },
}

impl Owner {
    /// A key such as `profile:work:cwd:/srv/app`.
    pub fn key(&self) -> JsString {
        let prefix =
            |profile| filled(profile).map(|name| format!("profile:{}:", &**name)).unwrap_or_default();
        let (prefix, kind, value) = match self {
            Self::Leader { cwd, instance_id, telegram_profile, .. } => match filled(cwd) {
                Some(cwd) => (prefix(telegram_profile), "cwd:", &**cwd),
                None => (prefix(telegram_profile), "leader:", instance_id.as_deref().unwrap_or("default")),
            },
            Self::ManualFollower { instance_id, telegram_profile, .. } => {
                (prefix(telegram_profile), "manual:", &**instance_id)
            }
            Self::PendingTopic { chat_id, thread_id, .. } => {
                return format!("topic:{}:{}", number_to_text(*chat_id), number_to_text(*thread_id)).into();
            }
            Self::Legacy { key, .. } => (String::new(), "legacy:", &**key),
        };
        [&prefix, kind, value].concat().into()
    }

    /// Any text is some owner's key: one of no known form is a legacy owner's.
    pub fn from_key(key: &JsString) -> Self {
        Self::parse_key(key).unwrap_or_else(|| Self::Legacy { key: key.clone(), unknown: Unknown::default() })
    }

    fn parse_key(key: &str) -> Option<Self> {
        match key.split_once(':')? {
            ("profile", rest) => {
                let (profile, rest) = rest.split_once(':')?;
                let (kind, value) = rest.split_once(':').unwrap_or((rest, ""));
                Self::instance(kind, value.into(), Some(profile.into()))
            }
            ("topic", rest) => {
                let mut ids = rest.split(':').map(|text| number_from_text(text).filter(|id| is_integer(*id)));
                let (chat_id, thread_id) = (ids.next()??, ids.next()??);
                Some(Self::PendingTopic { chat_id, thread_id, unknown: Unknown::default() })
            }
            (kind, value) => Self::instance(kind, value.into(), None),
        }
    }

    fn instance(kind: &str, value: JsString, telegram_profile: Option<JsString>) -> Option<Self> {
        let unknown = Unknown::default();
        Some(match kind {
            "cwd" => Self::Leader { cwd: Some(value), instance_id: None, telegram_profile, unknown },
            "leader" => Self::Leader { cwd: None, instance_id: Some(value), telegram_profile, unknown },
            "manual" => Self::ManualFollower { instance_id: value, telegram_profile, unknown },
            _ => return None,
        })
    }
}

/// The keys under which an owner may be stored: its key as it is spelled today, then as it was given.
pub fn spellings(key: &JsString) -> [JsString; 2] {
    [Owner::from_key(key).key(), key.clone()]
}
