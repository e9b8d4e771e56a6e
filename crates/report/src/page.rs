//! The HTML page. It has no scripts and loads nothing; all text in it is escaped here.

use crate::tables::{Table, number, phases};
use html_escape::encode_text;
use run::summary::Summary;

const STYLE: &str = "body { font: 16px/1.5 system-ui, sans-serif; max-width: 1180px; margin: 2em auto; padding: 0 1em; \
    color: #1a1a1a; background: white } table { border-collapse: collapse; margin: 1em 0 } \
    th, td { padding: .25em 1.5em .25em 0; text-align: left; border-bottom: 1px solid #ccc } \
    .figures { display: flex; flex-wrap: wrap; gap: 2em } figure { margin: 0; max-width: 560px } \
    svg { max-width: 100%; height: auto } figcaption { font-size: 14px; color: #444 } \
    .warning { border-left: 4px solid #d55e00; padding-left: .8em } pre { background: #f4f4f4; padding: 1em; overflow: auto }";

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>\n", encode_text(text))
}

fn table(table: &Table) -> String {
    let row = |tag: &str, cells: &[String]| {
        format!("<tr>{}</tr>\n", cells.iter().map(|cell| element(tag, cell)).collect::<String>())
    };
    format!(
        "<table>{}{}</table>\n",
        row("th", &table.heading),
        table.rows.iter().map(|cells| row("td", cells)).collect::<String>()
    )
}

#[derive(Default)]
pub struct Page {
    pub title: String,
    pub introduction: String,
    pub warnings: Vec<String>,
    pub tables: Vec<Table>,
    /// Each one's file, caption and SVG.
    pub figures: Vec<(String, String, String)>,
    /// The text and the table on where the time went.
    pub timing: Option<(String, Option<Table>)>,
    pub case: Option<String>,
}

impl Page {
    pub(crate) fn of_run(summary: &Summary, units: &str, case: &str) -> Self {
        let run = &summary.performance;
        let introduction = format!(
            "The {} run is {}: {} steps in {} s. {units}",
            summary.solver,
            summary.status.name(),
            run.steps,
            number(run.step_seconds),
        );
        let mut machine = format!("{} rank(s) of {} thread(s).", run.ranks, run.threads);
        if let Some(device) = &run.offloading {
            machine += &format!(" The first used {}, through {}.", device.name, run.device);
        }
        if let Some(imbalance) = run.load_imbalance {
            machine += &format!(
                " Load imbalance: the busiest rank computed for {:.1}% longer than the average.",
                100.0 * imbalance
            );
        }
        Self {
            title: summary.title.clone(),
            introduction,
            warnings: summary.failure.iter().chain(&summary.warnings).cloned().collect(),
            timing: Some((machine, phases(run))),
            case: Some(case.into()),
            ..Self::default()
        }
    }

    /// The name and text of each plot, then of the page.
    pub fn files(self, name: &str) -> Vec<(String, String)> {
        let figure = |(_, caption, svg): &(_, String, String)| {
            format!("<figure>{svg}{}</figure>\n", element("figcaption", caption))
        };
        let timing = |(text, phases): &(String, Option<Table>)| {
            element("h2", "Where the time went") + &element("p", text) + &phases.iter().map(table).collect::<String>()
        };
        let html = [
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n",
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
            &element("title", &self.title),
            &element("style", STYLE),
            &element("h1", &self.title),
            &element("p", &self.introduction),
            &self
                .warnings
                .iter()
                .map(|text| format!("<p class=\"warning\">{}</p>\n", encode_text(text)))
                .collect::<String>(),
            &self.tables.iter().map(table).collect::<String>(),
            "<div class=\"figures\">\n",
            &self.figures.iter().map(figure).collect::<String>(),
            "</div>\n",
            &self.timing.iter().map(timing).collect::<String>(),
            &self.case.iter().map(|case| element("h2", "The case") + &element("pre", case)).collect::<String>(),
            "</html>\n",
        ]
        .concat();
        self.figures.into_iter().map(|(file, _, svg)| (file, svg)).chain([(name.into(), html)]).collect()
    }
}
