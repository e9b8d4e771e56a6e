//! A table of coloured tiles, as SVG. A tile's hue is its kind, and the depth of its colour its size.

use crate::plot::{Area, COLOURS, Drawn, FONT, figure, math};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub struct Tile {
    /// The place of its hue among the plots' colours, and its depth from 0 to 1.
    pub kind: usize,
    pub depth: f64,
    pub text: String,
}

pub struct Tiles<'a> {
    pub labels: [&'a str; 2],
    /// The names of the columns, and of the rows from the bottom.
    pub ticks: [Vec<String>; 2],
    /// `[column][row]`.
    pub tiles: Vec<Tile>,
}

impl Tiles<'_> {
    pub fn svg(&self) -> Drawn<String> {
        figure(|area: &Area| {
            let ((width, height), [left, top, right, bottom]) = (area.dim_in_pixel(), [400, 40, 40, 290]);
            let [columns, rows] = self.ticks.each_ref().map(|own| own.len().max(1) as i32);
            let (across, down) = ((width as i32 - left - right) / columns, (height as i32 - top - bottom) / rows);
            let write = |text: &str, at: (i32, i32), size: i32, side: HPos| {
                let style = TextStyle::from((FONT.0, size.min(FONT.1 as i32))).pos(Pos::new(side, VPos::Center));
                area.draw(&Text::new(text.to_owned(), at, style))
            };
            let (size, foot) = ((across / 4).min(3 * down / 4), top + rows * down);
            for (tile, at) in self.tiles.iter().zip(0..) {
                let (x, y) = (left + at / rows * across, foot - (at % rows + 1) * down);
                let colour = COLOURS[tile.kind % COLOURS.len()].mix(0.75 * tile.depth.clamp(0.0, 1.0));
                area.draw(&Rectangle::new([(x + 3, y + 3), (x + across - 3, y + down - 3)], colour.filled()))?;
                write(&tile.text, (x + across / 2, y + down / 2), size, HPos::Center)?;
            }
            area.draw(&Rectangle::new([(left, top), (left + columns * across, foot)], BLACK.stroke_width(5)))?;
            for (name, column) in self.ticks[0].iter().zip(0..) {
                write(name, (left + column * across + across / 2, foot + 70), across / 3, HPos::Center)?;
            }
            for (name, row) in self.ticks[1].iter().zip(0..) {
                write(name, (left - 30, foot - row * down - down / 2), down, HPos::Right)?;
            }
            write(&math(self.labels[0]), (left + columns * across / 2, foot + 200), i32::MAX, HPos::Center)?;
            let upright =
                TextStyle::from(FONT).transform(FontTransform::Rotate270).pos(Pos::new(HPos::Center, VPos::Center));
            area.draw(&Text::new(math(self.labels[1]), (80, top + rows * down / 2), upright))?;
            Ok(String::new())
        })
    }
}
