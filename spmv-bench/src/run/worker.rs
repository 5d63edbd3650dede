//! The process that loads matrices and runs kernels.

use std::env;

use anyhow::{Context, Result};

use super::Run;
use super::protocol::{AS_WORKER, Assignment, Order, Reply};
use crate::exit::Exit;
use crate::process::inside::{self, Orders, StepReporter};
use crate::timing::CriterionDriver;
use crate::workload::{Case, LoadedInput};
use crate::{machine, runner};

pub(crate) fn is_worker() -> bool {
    env::var_os(AS_WORKER).is_some()
}

/// Carries out the orders on standard input until it ends.
pub(crate) fn serve(run: &Run<'_>, mut criterion: Option<CriterionDriver>) -> Result<Exit> {
    let orders: Orders = Orders::await_them();
    let cases: Vec<Case<'_>> = run.cases()?;
    let mut input: Option<Box<dyn LoadedInput>> = None;
    while let Some(order) = orders.next()? {
        let reply: Reply = match order {
            Order::Describe => Reply::Described(machine::detect(&run.devices, &run.kernels).into()),
            Order::Load(source) => {
                drop(input.take());
                match run.load(&source).map(|loaded| input.insert(loaded)) {
                    Ok(input) => {
                        Reply::Loaded(input.shape(), input.portrait(), source.reading().map(str::to_owned))
                    }
                    Err(error) => match error.downcast_ref() {
                        Some(&size) => Reply::Oversize(size),
                        None => Reply::Unloadable(format!("{error:#}")),
                    },
                }
            }
            Order::Measure(assignment) => {
                let Assignment { heading, setting, kernels, barred } = *assignment;
                let reporter: StepReporter = StepReporter::new(barred);
                let case: &Case<'_> =
                    cases.iter().find(|case| case.setting().label() == setting).context("no such case")?;
                let mut case: Case<'_> = Case { reporter: Some(&reporter), ..case.clone() };
                case.kernels.retain(|kernel| kernels.contains(&kernel.info().id()));
                let input: &dyn LoadedInput = input.as_deref().context("no input is loaded")?;
                Reply::Measured(runner::record(&case, input, &heading, criterion.as_mut()))
            }
        };
        inside::reply(reply);
    }
    Ok(Exit::Fine)
}
