//! One page of a long list.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::refusal::{Answer, Refusal};

const MAX_LIMIT: usize = 1000;

#[derive(Clone, Copy, Deserialize)]
#[serde(default)]
pub(crate) struct Paging {
    pub offset: usize,
    pub limit: usize,
}

impl Default for Paging {
    fn default() -> Self {
        Self { offset: 0, limit: 100 }
    }
}

impl Paging {
    pub fn checked(self) -> Answer<Self> {
        if self.limit > MAX_LIMIT {
            return Err(Refusal::invalid(format!("`limit` must be at most {MAX_LIMIT}")));
        }
        Ok(self)
    }

    /// Counts the whole list, and describes only what is on the page.
    pub fn page<T>(
        self,
        list: impl IntoIterator<Item = T>,
        mut describe: impl FnMut(T) -> Value,
    ) -> Value {
        let (mut total, mut items) = (0, Vec::new());
        for item in list {
            if total >= self.offset && items.len() < self.limit {
                items.push(describe(item));
            }
            total += 1;
        }
        self.of(total, items)
    }

    pub fn of(self, total: usize, items: Vec<Value>) -> Value {
        let mut page = json!({ "total": total, "offset": self.offset });
        page["items"] = items.into();
        page
    }
}
