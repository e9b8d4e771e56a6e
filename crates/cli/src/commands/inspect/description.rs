//! What is said of a file.

use report::Page;
use report::plot::Lines;
use run::Error;
use serde_json::Value;

pub struct Description {
    pub json: Value,
    pub page: Page,
    pub warnings: Vec<String>,
}

impl Description {
    /// With what it lacks of another description of the same file.
    pub fn beside(mut self, other: Self) -> Self {
        for (key, value) in other.json.as_object().into_iter().flatten().filter(|own| own.0 != "kind") {
            let name = if self.json.get(key).is_some() { format!("equilibrium_{key}") } else { key.clone() };
            self.json[name] = value.clone();
        }
        self.page.introduction += &format!(" {}", other.page.introduction);
        self.page.tables.extend(other.page.tables);
        self.page.figures.extend(other.page.figures);
        self.warnings.extend(other.warnings);
        self
    }

    pub fn new(json: Value, page: Page) -> Self {
        Self { json, page, warnings: Vec::new() }
    }

    pub fn draw(&mut self, name: &str, caption: &str, svg: report::plot::Drawn<String>) -> Result<(), Error> {
        let svg = svg.map_err(|error| Error::Failed(format!("cannot draw the {name}: {error}")))?;
        self.page.figures.push((format!("plots/inspect-{name}.svg"), caption.into(), svg));
        Ok(())
    }

    pub fn plot(
        &mut self,
        name: &str,
        caption: &str,
        labels: [&str; 2],
        curves: Vec<report::plot::Curve>,
    ) -> Result<(), Error> {
        self.draw(name, caption, Lines { labels, curves, ..Lines::default() }.svg())
    }
}
