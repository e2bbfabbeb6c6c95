//! Single values as JSON, for tools that edit them.

use super::SnapshotFormat;
use super::codec::Codec;
use crate::{Error, TypeInfo, Value, ValueRef};

impl TypeInfo {
    fn json_codec(&self) -> Result<Codec, Error> {
        self.check_on_entity()?;
        let reason = "cannot be written as JSON; derive `Serialize` and `Deserialize` for it";
        self.erased.serialisers().codec.ok_or_else(|| self.unsuitable(reason.to_owned()))
    }
}

impl ValueRef<'_> {
    /// The value as a JSON snapshot holds it.
    ///
    /// ```
    /// use mass::{Fragment, TypeInfo, Value};
    ///
    /// #[derive(Fragment, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    /// enum Mood { Calm, Angry { level: u8 } }
    ///
    /// let mut value = Value::new(Mood::Calm);
    /// assert_eq!(value.as_ref().to_json()?, r#""Calm""#);
    /// let angry = Value::from_json(TypeInfo::of::<Mood>(), r#"{"Angry": {"level": 2}}"#)?;
    /// assert!(value.as_mut().set(angry).is_ok());
    /// assert_eq!(value.downcast::<Mood>().unwrap(), Mood::Angry { level: 2 });
    /// # Ok::<(), mass::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the type lacks `Serialize` or `Deserialize`, or the value would not read back, as with NaN.
    pub fn to_json(self) -> Result<String, Error> {
        let (info, slices) = (self.info(), [self.as_slice()]);
        let refused = |cause| info.unsuitable(format!("cannot be written as JSON: {cause}"));
        let codec = info.json_codec()?;
        if !codec.survey(&slices, SnapshotFormat::Json).map_err(refused)?.is_empty() {
            return Err(refused("it has a `Some` that would read back as `None`".to_owned()));
        }
        let list = codec.encode(&slices, SnapshotFormat::Json).map_err(refused)?;
        Ok(String::from_utf8_lossy(&list[1..list.len() - 1]).trim().to_owned())
    }
}

impl Value {
    /// The inverse of [`ValueRef::to_json`].
    ///
    /// # Errors
    /// If the type lacks `Serialize` or `Deserialize`, or the text is no value of it or has a field
    /// that it lacks.
    pub fn from_json(info: &'static TypeInfo, text: &str) -> Result<Self, Error> {
        let read = info.json_codec()?.read_json(text);
        let mut one = read.map_err(|cause| info.unsuitable(format!("cannot be that: {cause}")))?;
        Ok(Self::from_moved(one.take_all(info)))
    }
}
