// The operations of algebra.rs. `real` is f64.

FUNCTION double2 conjugate(double2 a) { return make_double2(a.x, -a.y); }

// to = keep × to + add × from, from the places `at` and `first` on. What is not kept may be NaN.
KERNEL void combine(OUT(double2) to, uint at, double keep, double add, IN(double2) from, uint first, uint count) {
    if (ITEM >= count) return;
    double2 sum = make_double2(0.0, 0.0);
    if (keep != 0) sum = wide_plus(sum, keep, to[at + ITEM]);
    to[at + ITEM] = wide_plus(sum, add, from[first + ITEM]);
}

// Each work-group's part of Re Σ conj(a) b, twice. If `weighted`, the two have the two weights of each term.
KERNEL void sum_products(IN(double2) a, IN(double2) b, IN(double2) weights, uint weighted, uint count, OUT(double2) parts) {
    SHARED double scratch[GROUP];
    double2 sums = make_double2(0.0, 0.0);
    for (size place = ITEM; place < count; place += GROUPS * GROUP) {
        double term = a[place].x * b[place].x + a[place].y * b[place].y;
        sums = wide_plus(sums, term, weighted ? weights[place] : make_double2(1.0, 1.0));
    }
    double first = group_sum(scratch, sums.x), second = group_sum(scratch, sums.y);
    if (LANE == 0) parts[GROUP_INDEX] = make_double2(first, second);
}

// ROW_ITEMS neighbouring items share a row, so that they read neighbouring entries.
KERNEL void multiply_rows(IN(uint) starts, IN(uint) columns, IN(double2) entries, IN(double2) vector, OUT(double2) to,
        uint rows) {
    SHARED double2 parts[GROUP];
    size row = ITEM / ROW_ITEMS;
    double2 sum = make_double2(0.0, 0.0);
    if (row < rows) {
        for (size entry = (size)starts[row] + LANE % ROW_ITEMS; entry < starts[row + 1]; entry += ROW_ITEMS) {
            sum = wide_plus(sum, 1, wide_times(entries[entry], vector[columns[entry]]));
        }
    }
    parts[LANE] = sum;
    SYNC();
    if (row >= rows || LANE % ROW_ITEMS > 0) return;
    UNROLLED (int other = 1; other < ROW_ITEMS; other++) sum = wide_plus(sum, 1, parts[LANE + other]);
    to[row] = sum;
}

// The sum of the SLICES items that share a row of a panel. All items of a group call it.
FUNCTION double2 sum_slices(LOCAL double2* parts, double2 own) {
    SYNC();
    parts[LANE] = own;
    SYNC();
    double2 sum = make_double2(0.0, 0.0);
    UNROLLED (int slice = 0; slice < SLICES; slice++) sum = wide_plus(sum, 1, parts[slice * PANEL_ROWS + LANE % PANEL_ROWS]);
    return sum;
}

// An item takes one row, and every SLICES-th of its entries, several at a time to hide the memory's latency.
#define SLICE_OF(name, first, end) _Pragma("unroll 8") for (uint name = (first) + LANE / PANEL_ROWS; row < rows && name < (end); name += SLICES)

// A work-group solves L Lᴴ x = b for one block, through its panels from `firsts` on. A panel is its first place in `order`,
// its rows, its columns before the diagonal's, and its first entry. The entries are as `Cholesky::panel` gives them, so no
// row waits for another of its panel.
KERNEL void substitute(IN(uint) firsts, IN(uint) panels, IN(double2) entries, IN(uint) order, IN(double2) given,
        OUT(double2) work, OUT(double2) solution) {
    SHARED double2 parts[GROUP], known[PANEL_ROWS];
    const double2 zero = make_double2(0.0, 0.0);
    uint row = LANE % PANEL_ROWS;
    for (uint panel = firsts[GROUP_INDEX]; panel < firsts[GROUP_INDEX + 1]; panel++) {
        uint first = panels[4 * panel], rows = panels[4 * panel + 1], reach = panels[4 * panel + 2];
        GLOBAL const double2* own = entries + panels[4 * panel + 3] + row;
        double2 sum = LANE < rows ? given[order[first + row]] : zero;
        SLICE_OF(column, 0, reach) sum = wide_plus(sum, -1, wide_times(own[column * rows], work[first - reach + column]));
        sum = sum_slices(parts, sum);
        if (LANE < rows) known[row] = sum;
        SYNC();
        sum = zero;
        SLICE_OF(column, 0, row + 1) sum = wide_plus(sum, 1, wide_times(own[(reach + column) * rows], known[column]));
        sum = sum_slices(parts, sum);
        if (LANE < rows) work[first + row] = sum;
        SYNC();
    }
    for (uint end = firsts[GROUP_INDEX + 1]; end > firsts[GROUP_INDEX]; end--) {
        uint first = panels[4 * end - 4], rows = panels[4 * end - 3], reach = panels[4 * end - 2];
        GLOBAL const double2* own = entries + panels[4 * end - 1];
        double2 sum = zero;
        SLICE_OF(later, row, rows) sum = wide_plus(sum, 1, wide_times(conjugate(own[(reach + row) * rows + later]), work[first + later]));
        sum = sum_slices(parts, sum);
        if (LANE < rows) known[row] = sum, solution[order[first + row]] = sum;
        SYNC();
        for (uint column = LANE; column < reach; column += GROUP) {
            sum = work[first - reach + column];
            _Pragma("unroll 16") for (uint n = 0; n < rows; n++) sum = wide_plus(sum, -1, wide_times(conjugate(own[column * rows + n]), known[n]));
            work[first - reach + column] = sum;
        }
        SYNC();
    }
}
