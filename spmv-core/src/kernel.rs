//! What a registry says about a kernel, and the ids that name one.

use std::fmt::{self, Display};

use crate::{Error, Result};

/// A whole number that an id can set, as `lanes` in `gpu-csr-vector:lanes=8`.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    name: &'static str,
    values: Values,
}

#[derive(Clone, Copy, Debug)]
enum Values {
    Range(usize, usize),
    Choice(&'static [usize]),
}

impl Parameter {
    /// A parameter that takes any value from `least` to `most`.
    pub const fn range(name: &'static str, least: usize, most: usize) -> Self {
        Self { name, values: Values::Range(least, most) }
    }

    /// A parameter that takes one of `values`.
    pub const fn choice(name: &'static str, values: &'static [usize]) -> Self {
        Self { name, values: Values::Choice(values) }
    }

    /// The name used in ids.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The valid values, in increasing order.
    pub fn values(&self) -> Box<dyn Iterator<Item = usize>> {
        match self.values {
            Values::Range(least, most) => Box::new(least..=most),
            Values::Choice(values) => Box::new(values.iter().copied()),
        }
    }

    fn parse(&self, text: &str) -> Option<usize> {
        text.parse().ok().filter(|value| match self.values {
            Values::Range(least, most) => (least..=most).contains(value),
            Values::Choice(values) => values.contains(value),
        })
    }
}

impl Display for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.values {
            Values::Range(least, most) => write!(formatter, "{}={least}..{most}", self.name),
            Values::Choice(values) => write!(formatter, "{}={}", self.name, join(values, "|")),
        }
    }
}

/// A kernel's name and properties, with any parameters that its id has set.
#[derive(Clone, Debug)]
pub struct KernelInfo {
    name: &'static str,
    summary: &'static str,
    parameters: Vec<(Parameter, Option<usize>)>,
    serial: bool,
    departure: Option<&'static str>,
}

impl KernelInfo {
    /// Describes the kernel `name`, of the form `BACKEND-NAME`, in one line.
    pub fn new(name: &'static str, summary: &'static str) -> Self {
        Self { name, summary, parameters: Vec::new(), serial: false, departure: None }
    }

    /// Declares a parameter.
    pub fn with_parameter(mut self, parameter: Parameter) -> Self {
        self.parameters.push((parameter, None));
        self
    }

    /// Declares that the kernel uses one thread, however many it is offered.
    pub fn serial(self) -> Self {
        Self { serial: true, ..self }
    }

    /// Declares how the kernel departs from the [contract](crate::product).
    pub fn with_departure(self, how: &'static str) -> Self {
        Self { departure: Some(how), ..self }
    }

    /// The id without parameters.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The id with the parameters that are set. It selects this same kernel again.
    pub fn id(&self) -> String {
        let set = |(parameter, value): &(Parameter, Option<usize>)| {
            Some(format!("{}={}", parameter.name, (*value)?))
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

    /// Whether the kernel is another library's: its backend is neither `cpu` nor `gpu`.
    pub fn is_rival(&self) -> bool {
        !matches!(self.backend(), "cpu" | "gpu")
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
        self.parameters.iter().find(|(declared, _)| declared.name == parameter.name)?.1
    }

    /// Whether the kernel always uses one thread.
    pub fn is_serial(&self) -> bool {
        self.serial
    }

    /// How the kernel departs from the [contract](crate::product), if it does.
    pub fn departure(&self) -> Option<&'static str> {
        self.departure
    }

    /// Finds the entry of a registry that `id` names, and sets the parameters that `id` gives.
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
        Err(Error::InvalidArgument(format!("unknown kernel `{name}`; there are {}", join(known, ", "))))
    }

    fn set(&mut self, setting: &str) -> Result<()> {
        let (key, text) = setting.split_once('=').unwrap_or((setting, ""));
        if let Some((parameter, slot @ None)) =
            self.parameters.iter_mut().find(|(known, _)| known.name == key.trim())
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
