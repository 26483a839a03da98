//! Our side of `failfirst._host.Host`, which finds policies and clusters and takes messages.

use std::path::Path;
use std::sync::Arc;

use failfirst::cli::Host;
use failfirst_engine::interrupt;
use failfirst_engine::prioritize::{Guests, Policy};
use failfirst_engine::progress::Progress;
use pyo3::prelude::*;

use crate::caller::{Caller, serve};
use crate::cluster::DaskCluster;
use crate::policy::Recipe;

/// A Python object that any thread may hold, and only the calling one touches.
#[derive(Clone)]
pub struct Handle {
    caller: Caller,
    object: Arc<Py<PyAny>>,
}

pub struct PythonHost(Handle);

impl Handle {
    pub fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T> + Send + 'static,
    ) -> T {
        let object = Arc::clone(&self.object);
        self.caller.ask(move |py| question(object.bind(py)))
    }

    /// To another object, by way of the same thread.
    pub fn to(&self, object: Py<PyAny>) -> Self {
        Self { caller: self.caller.clone(), object: Arc::new(object) }
    }
}

pub fn with_host<T: Send + 'static>(
    host: &Bound<'_, PyAny>,
    threads: usize,
    work: impl FnOnce(Arc<PythonHost>) -> T + Send + 'static,
) -> PyResult<T> {
    let object = Arc::new(host.clone().unbind());
    let check = || host.call_method0("check").map(drop);
    serve(host.py(), threads, check, |caller| work(Arc::new(PythonHost(Handle { caller, object }))))
}

impl Guests for PythonHost {
    fn policy(&self, typed: &str, folder: &Path) -> Option<Result<Policy, String>> {
        let question = (typed.to_owned(), folder.to_owned());
        let found = self.0.ask(|host| {
            let found = host.call_method1("policy", question)?;
            match found.extract::<Option<String>>() {
                Ok(refusal) => Ok(refusal.map(Err)),
                Err(_) => Ok(Some(Ok((found.extract::<Recipe>()?, found.unbind())))),
            }
        });
        Some(found?.map(|(recipe, object)| recipe.into_policy(self.0.to(object))))
    }
}

impl Host for PythonHost {
    fn cluster(&self, address: &str) -> Option<Box<dyn failfirst::Cluster>> {
        let address = address.to_owned();
        let cluster = self.0.ask(|host| Ok(host.call_method1("connect", (address,))?.unbind()));
        Some(Box::new(DaskCluster(self.0.to(cluster))))
    }

    fn log(&self, level: &str, message: &str) {
        let told = (level.to_owned(), message.to_owned());
        self.0.ask(|host| host.call_method1("log", told).map(drop));
    }
}

/// A worker's, which has no bar to draw.
impl Progress for PythonHost {
    fn begin(&self, _: &str, _: usize) {
        interrupt::check();
    }

    fn step(&self) {
        interrupt::check();
    }

    fn note(&self, text: &str) {
        self.log("note", text);
    }
}
