//! A run's tables, plots and report, made from its summary and records alone.

mod discharge;
mod figure;
mod global;
mod modes;
mod page;
pub mod plot;
mod surface;
mod tables;
mod turbulence;

pub use page::Page;
pub use tables::{Table, number, tables, uncertain};

use figure::{Data, Figure};
use run::records::Records;
use run::summary::Summary;

pub const PAGE: &str = "report.html";

fn figures(of_discharge: bool) -> impl Iterator<Item = (String, &'static Figure)> {
    let lists: &[&[Figure]] =
        if of_discharge { &[discharge::FIGURES] } else { &[modes::FIGURES, turbulence::FIGURES, global::FIGURES] };
    lists.iter().copied().flatten().map(|figure| (format!("plots/{}.svg", figure.name), figure))
}

/// Every file that [`render`] can give.
pub fn file_names() -> Vec<String> {
    figures(false).chain(figures(true)).map(|(name, _)| name).chain([PAGE.into()]).collect()
}

/// The name and text of each plot, then of the page. `case` is the resolved case file.
pub fn render(summary: &Summary, records: &Records, case: &str) -> std::io::Result<Vec<(String, String)>> {
    let (data, mut page) = (Data { summary, records }, Page::of_run(summary, case));
    for (name, figure) in figures(discharge::is_one(summary)) {
        if let Some(svg) = (figure.draw)(&data) {
            page.figures.push((name, figure.caption.into(), svg.map_err(std::io::Error::other)?));
        }
    }
    Ok(page.files(PAGE))
}
