//! What a registry says about a kernel, and the ids that name one.

use std::fmt::Display;

use crate::{Departure, Error, Parameter, Result};

/// The order in which a kernel takes x and y.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VectorOrder {
    /// Both in the caller's order.
    Plain,
    /// x in the order of the plan's permutation, and y in the caller's.
    XPermuted,
    /// Both in the order of the plan's permutation, as a solver would keep them.
    Permuted,
}

/// A kernel's name and properties, with any parameters that its id has set.
#[derive(Clone, Debug, PartialEq)]
pub struct KernelInfo {
    name: &'static str,
    summary: &'static str,
    parameters: Vec<(Parameter, Option<usize>)>,
    family: Option<&'static str>,
    order: VectorOrder,
    serial: bool,
    departures: Vec<Departure>,
}

impl KernelInfo {
    /// Describes the kernel `name`, of the form `BACKEND-NAME`, in one line.
    pub fn new(name: &'static str, summary: &'static str) -> Self {
        Self {
            name,
            summary,
            parameters: Vec::new(),
            family: None,
            order: VectorOrder::Plain,
            serial: false,
            departures: Vec::new(),
        }
    }

    /// Declares a parameter.
    pub fn with_parameter(mut self, parameter: Parameter) -> Self {
        self.parameters.push((parameter, None));
        self
    }

    /// Declares the family of kernels that it belongs to.
    pub fn with_family(self, family: &'static str) -> Self {
        Self { family: Some(family), ..self }
    }

    /// Declares the order in which it takes x and y. Any but the plain one keeps it out of rankings.
    #[doc(hidden)]
    pub fn with_order(self, order: VectorOrder) -> Self {
        Self { order, ..self }
    }

    /// Declares that the kernel uses one thread, however many it is offered.
    pub fn serial(self) -> Self {
        Self { serial: true, ..self }
    }

    /// Declares a way in which the kernel departs from the [contract](crate::product).
    pub fn with_departure(self, how: impl Into<Departure>) -> Self {
        self.with_departures([how.into()])
    }

    /// Declares any number of them.
    pub fn with_departures(mut self, ways: impl IntoIterator<Item = Departure>) -> Self {
        self.departures.extend(ways);
        self
    }

    /// The id without parameters.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The id with the parameters that are set. It selects this same kernel again.
    pub fn id(&self) -> String {
        let set = |(parameter, value): &(Parameter, Option<usize>)| {
            Some(format!("{}={}", parameter.name(), (*value)?))
        };
        match join(self.parameters.iter().filter_map(set), ",") {
            settings if settings.is_empty() => self.name.to_owned(),
            settings => format!("{}:{settings}", self.name),
        }
    }

    /// The part of the name before the first hyphen.
    pub fn backend(&self) -> &'static str {
        self.name.split_once('-').map_or(self.name, |(backend, _)| backend)
    }

    /// Whether the kernel is another library's: its backend is not `cpu`, `gpu` or `plugin`.
    pub fn is_rival(&self) -> bool {
        !matches!(self.backend(), "cpu" | "gpu" | "plugin")
    }

    /// The declared family. Without one, a rival's is its backend, and any other kernel's is its name.
    pub fn family(&self) -> &'static str {
        self.family.unwrap_or(if self.is_rival() { self.backend() } else { self.name })
    }

    /// The order in which it takes x and y.
    pub fn order(&self) -> VectorOrder {
        self.order
    }

    /// The idea, in one line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// The declared parameters.
    pub fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().map(|(parameter, _)| parameter)
    }

    /// The value that the id gave to `parameter`, if any.
    pub fn setting(&self, parameter: &Parameter) -> Option<usize> {
        let (_, value) = self.parameters.iter().find(|(declared, _)| declared.name() == parameter.name())?;
        // Unchecked loops rely on this, and the entry may have been replaced by one with wider bounds.
        value.filter(|&value| parameter.accepts(value))
    }

    /// Whether the kernel always uses one thread.
    pub fn is_serial(&self) -> bool {
        self.serial
    }

    /// Whether the kernel departs from the [contract](crate::product) in this way.
    pub fn departs(&self, how: Departure) -> bool {
        self.departures.contains(&how)
    }

    /// All its departures in a sentence, if it has any.
    pub fn departure(&self) -> Option<String> {
        let (last, others): (&Departure, &[Departure]) = self.departures.split_last()?;
        Some(match join(others.iter().map(|how| how.words()), ", ") {
            list if list.is_empty() => last.words().to_owned(),
            list => format!("{list}, and {}", last.words()),
        })
    }

    /// Finds the entry of a registry that `id` names, and sets the parameters that `id` gives.
    #[doc(hidden)]
    pub fn select<K: AsMut<Self>>(registry: impl IntoIterator<Item = K>, id: &str) -> Result<K> {
        let (name, settings) = id.split_once(':').map_or((id, None), |(name, rest)| (name, Some(rest)));
        let mut known = Vec::new();
        for mut kernel in registry {
            let info = kernel.as_mut();
            if info.name == name.trim() {
                settings
                    .into_iter()
                    .flat_map(|list| list.split(','))
                    .try_for_each(|setting| info.set(setting))?;
                return Ok(kernel);
            }
            known.push(info.name);
        }
        let likeness = |other: &str| strsim::normalized_damerau_levenshtein(&name.to_lowercase(), other);
        let nearest: Option<&str> = known.iter().copied().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let hint: String = match nearest {
            Some(nearest) if likeness(nearest) >= 0.5 => format!("did you mean `{nearest}`? There"),
            _ => "there".to_owned(),
        };
        Err(Error::InvalidArgument(format!("unknown kernel `{name}`; {hint} are {}", join(known, ", "))))
    }

    /// The same, but for one of the kernels that are `missing` from this build, the error gives the reason.
    #[doc(hidden)]
    pub fn select_built<K: AsMut<Self>>(registry: Vec<K>, missing: &[(&str, &str)], id: &str) -> Result<K> {
        match missing.iter().find(|&&(name, _)| id.split(':').next() == Some(name)) {
            Some((name, reason)) => Err(Error::Unavailable(format!("{name}: {reason}"))),
            None => Self::select(registry, id),
        }
    }

    fn set(&mut self, setting: &str) -> Result<()> {
        let (key, text) = setting.split_once('=').unwrap_or((setting, ""));
        if let Some((parameter, slot @ None)) =
            self.parameters.iter_mut().find(|(known, _)| known.name() == key.trim())
            && let Some(value) = parameter.parse(text.trim())
        {
            *slot = Some(value);
            return Ok(());
        }
        let valid = match join(self.parameters(), ", ") {
            list if list.is_empty() => "it has no parameters".to_owned(),
            list => format!("it takes, once each: {list}"),
        };
        Err(Error::InvalidArgument(format!("{} does not take `{setting}`; {valid}", self.name)))
    }
}

impl AsMut<Self> for KernelInfo {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<String>>().join(separator)
}
