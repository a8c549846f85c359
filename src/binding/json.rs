//! Values as they cross between JavaScript and the core.

use std::marker::PhantomData;

use napi::{
    bindgen_prelude::{FromNapiValue, Object, ToNapiValue},
    sys::{napi_env, napi_value},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::{
    api::{Failure, Outcome},
    error::{Code, Error, Result},
    flattened::keeping_paths,
    text::to_json,
    tools::ToolDescription,
};

/// The JSON text of a `T`. It is parsed off JavaScript's thread wherever the call is asynchronous.
pub struct Json<T>(String, PhantomData<fn() -> T>);

/// A promise of the JSON text of `{"Ok": T}` or `{"Err": Failure}`.
pub struct Answer<'env, T>(Object<'env>, PhantomData<T>);

impl<T: DeserializeOwned> Json<T> {
    pub fn parse(self) -> Result<T> {
        parse(&self.0)
    }
}

impl Json<Vec<ToolDescription>> {
    /// One tool of the wrong shape does not fail the others.
    pub fn parse_each(self) -> Result<Vec<ToolDescription>> {
        let defective = |error: Error| ToolDescription {
            defect: Some(error.message),
            ..ToolDescription::default()
        };
        let each = |tools: Vec<&RawValue>| {
            tools
                .iter()
                .map(|tool| parse(tool.get()).unwrap_or_else(defective))
                .collect()
        };
        serde_json::from_str(&self.0).or_else(|_| parse(&self.0).map(each))
    }
}

impl<'env, T> Answer<'env, T> {
    pub fn new(promise: Object<'env>) -> Self {
        Self(promise, PhantomData)
    }
}

pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    keeping_paths(&mut serde_json::Deserializer::from_str(json))
        .map_err(|error| Error::new(Code::InvalidInput, error.to_string()))
}

pub fn encode_outcome<T: Serialize>(outcome: std::result::Result<T, impl Into<Failure>>) -> String {
    let outcome: Outcome<T> = outcome.map_err(Into::into);
    to_json(&outcome)
}

pub fn encode_failure(error: Error) -> String {
    encode_outcome(Err::<(), _>(error))
}

/// What a synchronous call throws: an `Error` with our `code`.
pub fn thrown(error: Error) -> napi::Error<String> {
    napi::Error::new(to_json(&error.code).replace('"', ""), error.message)
}

#[expect(unsafe_code, reason = "napi's trait is unsafe; this only delegates")]
impl<T> FromNapiValue for Json<T> {
    unsafe fn from_napi_value(env: napi_env, value: napi_value) -> napi::Result<Self> {
        Ok(Self(
            unsafe { String::from_napi_value(env, value) }?,
            PhantomData,
        ))
    }
}

#[expect(unsafe_code, reason = "napi's trait is unsafe; this only delegates")]
impl<T> ToNapiValue for Answer<'_, T> {
    unsafe fn to_napi_value(env: napi_env, answer: Self) -> napi::Result<napi_value> {
        unsafe { Object::to_napi_value(env, answer.0) }
    }
}
