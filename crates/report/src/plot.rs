//! Line plots and colour maps as SVG, sized for one column of a paper.

use base64::prelude::{BASE64_STANDARD, Engine};
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::ops::Range;

pub type Drawn<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
pub(crate) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// plotters rounds to whole pixels, so figures are drawn five times larger than they are shown.
const SIZE: (u32, u32) = (2800, 2000);
pub(crate) const FONT: (&str, u32) = ("DejaVu Sans, Helvetica, Arial, sans-serif", 96);
const TICKS: usize = 7;
const LEGEND_ROW: i32 = 110;
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
pub(crate) const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
/// The most curves that one plot can tell apart.
pub const MOST_CURVES: usize = COLOURS.len();
/// Private characters that carry subscripts and superscripts through plotters' escaping.
const SCRIPTS: [(&str, &str, &str); 4] = [
    ("_{", "\u{e000}", r#"<tspan dy="0.3em" font-size="70%">"#),
    ("}_", "\u{e001}", r#"</tspan><tspan dy="-0.21em">&#8203;</tspan>"#),
    ("^{", "\u{e002}", r#"<tspan dy="-0.6em" font-size="70%">"#),
    ("}^", "\u{e003}", r#"</tspan><tspan dy="0.42em">&#8203;</tspan>"#),
];

/// Marks `x_{a}_` as a subscript and `x^{a}^` as a superscript. Never give it users' text.
pub fn math(label: &str) -> String {
    SCRIPTS.iter().fold(label.into(), |label: String, (source, mark, _)| label.replace(source, mark))
}

/// A finished figure with the symbols of a measured plasma, whose references are the electrons' and the minor radius.
pub fn with_measured_units(svg: String) -> String {
    let drawn =
        |text: &str| SCRIPTS.iter().fold(text.into(), |text: String, (source, _, tag)| text.replace(source, tag));
    let symbols = [("v", "c_{s}_"), ("ρ", "ρ_{s}_"), ("L", "a"), ("T", "T_{e}_"), ("n", "n_{e}_"), ("B", "B_{0}_")];
    symbols.iter().fold(svg, |svg, (letter, own)| svg.replace(&drawn(&format!("{letter}_{{ref}}_")), &drawn(own)))
}

/// Users' text, without what XML or [`math`] would read as anything else.
pub fn plain(text: &str) -> String {
    text.chars()
        .filter(|c| !c.is_control() && !matches!(c, '{' | '}' | '\u{e000}'..='\u{e003}' | '\u{fffe}' | '\u{ffff}'))
        .take(44)
        .collect()
}

#[derive(Default)]
pub struct Curve {
    pub label: String,
    /// Points that are not finite are left out, and one whose x is NaN breaks the line.
    pub points: Vec<(f64, f64)>,
    /// For each point, half the length of its error bar.
    pub errors: Vec<f64>,
    /// For each point that has a marker, whether it is filled.
    pub markers: Vec<bool>,
    /// The x at which it has no value, and why.
    pub gaps: Vec<(f64, Gap)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gap {
    /// The value is at most this: a triangle at zero, with a thin bar up to the limit.
    Below(f64),
    /// There is no value: a triangle at the foot of the plot.
    Absent,
    /// It is not known: a cross there.
    Unknown,
}

impl Curve {
    pub fn new(label: impl Into<String>, x: &[f64], y: impl IntoIterator<Item = f64>) -> Self {
        Self { label: label.into(), points: x.iter().copied().zip(y).collect(), ..Self::default() }
    }

    /// Adds a marker, which is `filled` or open. With no value it is a gap, and the line stops there.
    pub fn mark(&mut self, x: f64, [value, error]: [Option<f64>; 2], filled: bool) {
        self.gaps.extend(value.is_none().then_some((x, Gap::Absent)));
        self.points.push(value.map_or((f64::NAN, f64::NAN), |value| (x, value)));
        self.errors.push(error.unwrap_or(f64::NAN));
        self.markers.push(filled);
    }

    pub fn marked(self) -> Self {
        Self { markers: vec![true; self.points.len()], ..self }
    }
}

#[derive(Default)]
pub struct Lines<'a> {
    pub labels: [&'a str; 2],
    pub curves: Vec<Curve>,
    /// For x and for y.
    pub logarithmic: [bool; 2],
    /// Shaded ranges of x.
    pub bands: Vec<Range<f64>>,
    /// Whether x and y have one scale.
    pub to_scale: bool,
}

/// Signed values on a uniform grid, as `[x][y]`.
pub struct Map<'a> {
    pub labels: [&'a str; 3],
    pub x: &'a [f64],
    pub y: &'a [f64],
    pub values: &'a [f64],
    /// Whether x and y have one scale.
    pub to_scale: bool,
}

fn extent(values: impl Iterator<Item = f64>, padding: f64) -> Range<f64> {
    let finite = values.filter(|value| value.abs() < 1e200);
    let (low, high) = finite.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    if high - low > 1e-9 * high.abs().max(1e-100) {
        return low - padding * (high - low)..high + padding * (high - low);
    }
    let centre = if low <= high { low } else { 0.0 };
    let half = if centre.abs() > 1e-100 { 0.2 * centre.abs() } else { 1.0 };
    centre - half..centre + half
}

/// Formats the ticks of an axis with one number of decimals.
fn tick_format(range: &Range<f64>) -> impl Fn(&f64) -> String + use<> {
    let (span, size) = (range.end - range.start, range.end.abs().max(range.start.abs()));
    let ticks = RangedCoordf64::from(range.clone()).key_points(TICKS);
    let step = ticks.first().zip(ticks.get(1)).map_or(0.1 * span, |(first, second)| second - first);
    let places = |scale: f64| (-(1.001 * step / scale).log10().floor()).max(0.0) as usize;
    let (decimals, figures) = (places(1.0), places(10f64.powf(size.log10().floor())));
    move |&value| {
        let text = match size {
            _ if value.abs() < 1e-6 * span => "0".into(),
            1e-3..1e5 => format!("{value:.decimals$}"),
            _ => format!("{value:.figures$e}"),
        };
        text.replace('-', "−")
    }
}

fn axes<'a, 'b>(
    area: &'a Area<'b>,
    labels: [&str; 2],
    x: Range<f64>,
    y: Range<f64>,
    decades: [bool; 2],
) -> Drawn<Chart<'a, 'b>> {
    let (x_format, y_format) = (tick_format(&x), tick_format(&y));
    let power = |value: &f64| math(&format!("10^{{{}}}^", *value as i64)).replace('-', "−");
    let ticks = |axis: usize, range: &Range<f64>| {
        if decades[axis] { ((range.end - range.start) as usize + 1).min(8) } else { TICKS }
    };
    let mut builder = ChartBuilder::on(area);
    builder.margin(50).margin_right(100).x_label_area_size(290).y_label_area_size(470);
    let mut chart = builder.build_cartesian_2d(x.clone(), y.clone())?;
    chart
        .configure_mesh()
        .disable_mesh()
        .x_labels(ticks(0, &x))
        .y_labels(ticks(1, &y))
        .x_label_formatter(if decades[0] { &power } else { &x_format })
        .y_label_formatter(if decades[1] { &power } else { &y_format })
        .set_all_tick_mark_size(24)
        .axis_style(BLACK.stroke_width(5))
        .label_style(FONT)
        .x_desc(math(labels[0]))
        .y_desc(math(labels[1]))
        .draw()?;
    let frame = [(x.start, y.end), (x.end, y.end), (x.end, y.start)];
    chart.plotting_area().draw(&PathElement::new(frame, BLACK.stroke_width(5)))?;
    Ok(chart)
}

/// Widens one range so that both have the same pixels per unit, within the margins of [`axes`].
fn to_scale(area: &Area, ranges: [Range<f64>; 2]) -> [Range<f64>; 2] {
    let (width, height) = area.dim_in_pixel();
    let pixels = [f64::from(width) - 620.0, f64::from(height) - 390.0];
    let scale = 1.05 * [0, 1].map(|n| (ranges[n].end - ranges[n].start) / pixels[n]).into_iter().fold(0.0, f64::max);
    [0, 1].map(|n| {
        let (middle, half) = (0.5 * (ranges[n].start + ranges[n].end), 0.5 * scale * pixels[n]);
        middle - half..middle + half
    })
}

/// Runs `draw`, which returns raw SVG to lie beneath what it drew.
pub(crate) fn figure(draw: impl FnOnce(&Area) -> Drawn<String>) -> Drawn<String> {
    let mut drawing = String::new();
    let beneath = {
        let area = SVGBackend::with_string(&mut drawing, SIZE).into_drawing_area();
        let beneath = draw(&area)?;
        area.present()?;
        beneath
    };
    let body = drawing.split_once('>').unwrap_or_default().1;
    let body = SCRIPTS.iter().fold(body.into(), |body: String, (_, mark, tag)| body.replace(mark, tag));
    let (width, height) = SIZE;
    Ok(format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" viewBox="0 0 {width} {height}" stroke-linejoin="round"><rect width="{width}" height="{height}" fill="white"/>{beneath}{body}"#,
        width / 5,
        height / 5
    ))
}

impl Lines<'_> {
    /// Lays the legend out in rows above the axes, where it hides no data, and returns its height.
    fn legend(&self, area: &Area) -> Drawn<i32> {
        const LEFT: i32 = 520;
        let (mut x, mut y) = (LEFT, 0);
        for (curve, colour) in self.curves.iter().zip(COLOURS).filter(|(curve, _)| !curve.label.is_empty()) {
            let letters = curve.label.chars().filter(|&c| c < '\u{e000}').count() as i32;
            let width = 210 + 42 * letters;
            if y == 0 || x + width > SIZE.0 as i32 {
                (x, y) = (LEFT, y + LEGEND_ROW);
            }
            area.draw(&PathElement::new([(x, y - 30), (x + 110, y - 30)], colour.stroke_width(12)))?;
            let style = TextStyle::from(FONT).pos(Pos::new(HPos::Left, VPos::Center));
            area.draw(&Text::new(curve.label.clone(), (x + 135, y - 30), style))?;
            x += width;
        }
        Ok(y)
    }

    pub fn svg(&self) -> Drawn<String> {
        let [across, height] =
            self.logarithmic.map(|logarithmic| move |value: f64| if logarithmic { value.log10() } else { value });
        let points = || self.curves.iter().take(MOST_CURVES).flat_map(|curve| &curve.points);
        let bars = self.curves.iter().flat_map(|curve| curve.points.iter().zip(&curve.errors));
        let heights = points().map(|point| height(point.1)).chain(bars.flat_map(|((_, y), bar)| [y - bar, y + bar]));
        let gaps = || self.curves.iter().take(MOST_CURVES).flat_map(|curve| &curve.gaps);
        let heights =
            heights.chain(gaps().filter_map(|gap| if let Gap::Below(limit) = gap.1 { Some(limit) } else { None }));
        let marked = gaps().next().is_some() || self.curves.iter().any(|curve| !curve.markers.is_empty());
        let x = extent(
            points().map(|point| point.0).chain(gaps().map(|gap| gap.0)).map(across),
            if marked { 0.05 } else { 0.0 },
        );
        let y = if self.logarithmic[1] {
            let range = extent(heights, 0.01);
            range.start.floor()..range.end.ceil()
        } else {
            extent(heights.chain([0.0]), 0.05)
        };
        figure(|area| {
            let below = area.margin(self.legend(area)?, 0, 0, 0);
            let (x, y) = if self.to_scale { to_scale(&below, [x, y]).into() } else { (x, y) };
            let mut chart = axes(&below, self.labels, x.clone(), y.clone(), self.logarithmic)?;
            for band in &self.bands {
                chart.draw_series([Rectangle::new(
                    [(band.start, y.start), (band.end, y.end)],
                    BLACK.mix(0.07).filled(),
                )])?;
            }
            if !self.logarithmic[1] {
                chart.draw_series(LineSeries::new([(x.start, 0.0), (x.end, 0.0)], BLACK.mix(0.35).stroke_width(3)))?;
            }
            for (curve, colour) in self.curves.iter().zip(COLOURS) {
                let points = curve.points.iter().map(|&(x, y)| (across(x), height(y)));
                let finite = |(x, y): &(f64, f64)| (x + y).is_finite();
                for piece in points.clone().collect::<Vec<_>>().split(|point| point.0.is_nan()) {
                    let width = if self.to_scale { 6 } else { 9 };
                    chart.draw_series(LineSeries::new(
                        piece.iter().copied().filter(finite),
                        colour.stroke_width(width),
                    ))?;
                }
                let bars = points.clone().zip(&curve.errors).filter(|(point, bar)| finite(point) && bar.is_finite());
                chart.draw_series(
                    bars.map(|((x, y), bar)| PathElement::new([(x, y - bar), (x, y + bar)], colour.stroke_width(7))),
                )?;
                for &(x, gap) in &curve.gaps {
                    let (foot, line) = ((across(x), y.start + 0.025 * (y.end - y.start)), colour.stroke_width(8));
                    let triangle =
                        |at| EmptyElement::at(at) + Polygon::new([(-28, -22), (28, -22), (0, 28)], colour.filled());
                    match gap {
                        Gap::Below(limit) => {
                            let bar =
                                PathElement::new([(foot.0, 0.0), (foot.0, limit)], colour.mix(0.5).stroke_width(5));
                            chart.draw_series([bar])?;
                            chart.draw_series([triangle((foot.0, 0.0))])?
                        }
                        Gap::Absent => chart.draw_series([triangle(foot)])?,
                        Gap::Unknown => chart.draw_series([Cross::new(foot, 22, line)])?,
                    };
                }
                for (point, &filled) in points.zip(&curve.markers).filter(|(point, _)| finite(point)) {
                    let rim = Circle::new(point, 22, colour.filled());
                    chart.draw_series(
                        [rim].into_iter().chain((!filled).then(|| Circle::new(point, 14, WHITE.filled()))),
                    )?;
                }
            }
            Ok(String::new())
        })
    }
}

/// An embedded PNG over these pixels, from values between −1 and 1 as `[x][y]`, each dimmed by any `light`. Several frames
/// make an animated one.
fn image(
    (x, y): (Range<i32>, Range<i32>),
    [columns, rows]: [usize; 2],
    frames: impl ExactSizeIterator<Item = Vec<f64>>,
    light: &[f64],
) -> Drawn<String> {
    const WHITE: u8 = 255;
    let shade = |level: u8| match level {
        WHITE => [255; 3],
        _ => colorous::RED_BLUE.eval_continuous(f64::from(level) / 254.0).into_array(),
    };
    let level = |value: f64| if value.is_finite() { (127.5 - 127.0 * value.clamp(-1.0, 1.0)) as u8 } else { WHITE };
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, columns as u32, rows as u32);
    if light.is_empty() {
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette((0..=WHITE).flat_map(shade).collect::<Vec<u8>>());
    } else {
        encoder.set_color(png::ColorType::Rgb);
    }
    if frames.len() > 1 {
        encoder.set_animated(frames.len() as u32, 0)?;
        encoder.set_frame_delay(1, 8)?;
    }
    let mut writer = encoder.write_header()?;
    for frame in frames {
        let places = (0..rows).rev().flat_map(|row| (0..columns).map(move |column| column * rows + row));
        let dimmed = |place: usize| match level(frame[place]) {
            WHITE => [255; 3],
            own => shade(own).map(|part| (f64::from(part) * light[place]) as u8),
        };
        let pixels: Vec<u8> = if light.is_empty() {
            places.map(|place| level(frame[place])).collect()
        } else {
            places.flat_map(dimmed).collect()
        };
        writer.write_image_data(&pixels)?;
    }
    writer.finish()?;
    Ok(format!(
        r#"<image x="{}" y="{}" width="{}" height="{}" preserveAspectRatio="none" href="data:image/png;base64,{}"/>"#,
        x.start,
        y.start,
        x.len(),
        y.len(),
        BASE64_STANDARD.encode(file)
    ))
}

impl Map<'_> {
    pub fn svg(&self) -> Drawn<String> {
        self.lit(&[])
    }

    /// With a brightness from 0 to 1 for each value.
    pub fn lit(&self, light: &[f64]) -> Drawn<String> {
        self.draw(1, &|_| self.values.to_vec(), light)
    }

    /// So many frames like it, on its scale. They are made one at a time, to save memory.
    pub fn film(&self, frames: usize, frame: &dyn Fn(usize) -> Vec<f64>) -> Drawn<String> {
        self.draw(frames, frame, &[])
    }

    fn draw(&self, frames: usize, frame: &dyn Fn(usize) -> Vec<f64>, light: &[f64]) -> Drawn<String> {
        if self.values.is_empty() || self.values.len() != self.x.len() * self.y.len() {
            return Err("a map does not match its coordinates".into());
        }
        let limit = extent(self.values.iter().flat_map(|&value| [value, -value]), 0.0).end;
        let scaled = (0..frames).map(|n| frame(n).into_iter().map(|value| value / limit).collect());
        figure(|area| {
            let (left, right) = area.split_horizontally(SIZE.0 - 570);
            let [x, y] = [self.x, self.y].map(|axis| extent(axis.iter().copied(), 0.0));
            let [across, up] =
                if self.to_scale { to_scale(&left, [x.clone(), y.clone()]) } else { [x.clone(), y.clone()] };
            let chart = axes(&left, [self.labels[0], self.labels[1]], across, up, [false; 2])?;
            let [first, last] = [(x.start, y.end), (x.end, y.start)].map(|corner| chart.backend_coord(&corner));
            let mut builder = ChartBuilder::on(&right);
            builder.margin(50).margin_left(0).margin_bottom(340).right_y_label_area_size(440);
            let mut bar = builder.build_cartesian_2d(0.0..1.0, -limit..limit)?;
            bar.configure_mesh()
                .disable_mesh()
                .y_labels(TICKS)
                .y_label_formatter(&tick_format(&(-limit..limit)))
                .set_all_tick_mark_size(24)
                .axis_style(BLACK.stroke_width(5))
                .label_style(FONT)
                .y_desc(math(self.labels[2]))
                .draw()?;
            let ramp: Vec<f64> = (-100..=100).map(|n| 0.01 * f64::from(n)).collect();
            Ok(image((first.0..last.0, first.1..last.1), [self.x.len(), self.y.len()], scaled, light)?
                + &image(bar.plotting_area().get_pixel_range(), [1, ramp.len()], [ramp].into_iter(), &[])?)
        })
    }
}
