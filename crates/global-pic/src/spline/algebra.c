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

// TEAM neighbouring items share a row, so that they read neighbouring entries.
KERNEL void multiply_rows(IN(uint) starts, IN(uint) columns, IN(double2) entries, IN(double2) vector, OUT(double2) to,
        uint rows) {
    SHARED double2 parts[GROUP];
    size row = ITEM / TEAM;
    double2 sum = make_double2(0.0, 0.0);
    if (row < rows) {
        for (size entry = (size)starts[row] + LANE % TEAM; entry < starts[row + 1]; entry += TEAM) {
            sum = wide_plus(sum, 1, wide_times(entries[entry], vector[columns[entry]]));
        }
    }
    parts[LANE] = sum;
    SYNC();
    if (row >= rows || LANE % TEAM > 0) return;
    UNROLLED (int other = 1; other < TEAM; other++) sum = wide_plus(sum, 1, parts[LANE + other]);
    to[row] = sum;
}

// A work-group solves L Lᴴ x = b for one block, through its panels from `firsts` on, with an item for each of their rows.
// A panel is its first place in `order`, its rows, its columns before the diagonal's, and its first entry. The entries
// are as `Cholesky::panel` gives them, so no row waits for another of its panel.
KERNEL void substitute(IN(uint) firsts, IN(uint) panels, IN(double2) entries, IN(uint) order, IN(double2) given,
        OUT(double2) work, OUT(double2) solution) {
    SHARED double2 part[GROUP];
    for (uint panel = firsts[GROUP_INDEX]; panel < firsts[GROUP_INDEX + 1]; panel++) {
        uint first = panels[4 * panel], rows = panels[4 * panel + 1], reach = panels[4 * panel + 2];
        size at = (size)panels[4 * panel + 3] + LANE;
        if (LANE < rows) {
            double2 sum = given[order[first + LANE]];
            for (uint column = 0; column < reach; column++) {
                sum = wide_plus(sum, -1, wide_times(entries[at + column * rows], work[first - reach + column]));
            }
            part[LANE] = sum;
        }
        SYNC();
        if (LANE < rows) {
            double2 sum = make_double2(0.0, 0.0);
            for (uint column = 0; column <= LANE; column++) {
                sum = wide_plus(sum, 1, wide_times(entries[at + (reach + column) * rows], part[column]));
            }
            work[first + LANE] = sum;
        }
        SYNC();
    }
    for (uint end = firsts[GROUP_INDEX + 1]; end > firsts[GROUP_INDEX]; end--) {
        uint first = panels[4 * end - 4], rows = panels[4 * end - 3], reach = panels[4 * end - 2];
        size at = panels[4 * end - 1];
        if (LANE < rows) {
            double2 sum = make_double2(0.0, 0.0);
            for (uint row = LANE; row < rows; row++) {
                sum = wide_plus(sum, 1, wide_times(conjugate(entries[at + (reach + LANE) * rows + row]), work[first + row]));
            }
            part[LANE] = sum, solution[order[first + LANE]] = sum;
        }
        SYNC();
        for (uint column = LANE; column < reach; column += GROUP) {
            double2 sum = work[first - reach + column];
            for (uint row = 0; row < rows; row++) {
                sum = wide_plus(sum, -1, wide_times(conjugate(entries[at + column * rows + row]), part[row]));
            }
            work[first - reach + column] = sum;
        }
        SYNC();
    }
}
