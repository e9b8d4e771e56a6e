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
