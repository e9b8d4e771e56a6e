// Between nodes and modes, in f64, through the values on each plane and their harmonics around each ring.
//
// `rings` has each ring's points, and its first and end columns. `columns` has each one's ring, its m ≥ 0, and its first
// and end places in `order`, which lists its modes. `waves` has each mode's column, and whether its m is negative.
// `phases` has its value on the first plane, and then its turns to the next and its multiplicity.

#define ROW(ring, plane) (((size)(ring) * PLANES + (plane)) * PITCH)

FUNCTION double on_plane(IN(real) mesh, uint copies, size stride, uint ring, uint plane, uint point, uint points) {
    double sum = 0;
    for (uint part = 0; part < WIDTH && part <= plane; part++) {
        if (plane - part >= SLABS) continue;
        size place = (((size)ring * SLABS + plane - part) * PITCH + point) * WIDTH + part;
        for (uint copy = 0; copy < copies; copy++, place += stride) {
            sum += mesh[place];
            if (point < GHOSTS) sum += mesh[place + points * WIDTH];
        }
    }
    return sum;
}

// Sums the copies, the ghosts and the slabs that share a plane. `ends` has each ring's multiples of the two end rings.
KERNEL void fold(IN(real) mesh, uint moment, uint copies, IN(uint) rings, IN(double2) ends, OUT(double) rows) {
    uint point = ITEM % PITCH, plane = ITEM / PITCH % PLANES, ring = ITEM / PITCH / PLANES;
    if (ring >= RINGS || point >= rings[3 * ring]) return;
    GLOBAL const real* own = mesh + (size)moment * NODES * WIDTH;
    size stride = (size)MOMENTS * NODES * WIDTH;
    double sum = on_plane(own, copies, stride, ring, plane, point, rings[3 * ring]);
    if (ends[ring].x != 0) sum += ends[ring].x * on_plane(own, copies, stride, 0, plane, point, rings[0]);
    if (ends[ring].y != 0) sum += ends[ring].y * on_plane(own, copies, stride, RINGS - 1, plane, point, rings[0]);
    rows[ITEM] = sum;
}

// A plain sum, since the rings have many lengths and the filter keeps a part of each spectrum.
KERNEL void to_columns(IN(double) rows, IN(uint) rings, IN(uint) columns, OUT(double2) spectra) {
    uint column = ITEM % COLUMNS, plane = ITEM / COLUMNS;
    if (plane >= PLANES) return;
    uint ring = columns[4 * column], points = rings[3 * ring];
    double2 turn = wide_turned(-(double)columns[4 * column + 1] / points), sum = make_double2(0.0, 0.0);
    for (uint point = points; point-- > 0;) {
        sum = wide_times(sum, turn);
        sum.x += rows[ROW(ring, plane) + point];
    }
    spectra[ITEM] = sum;
}

KERNEL void to_modes(IN(double2) spectra, IN(uint) waves, IN(double2) phases, OUT(double2) modes, uint moment,
        double scale) {
    if (ITEM >= MODES) return;
    double2 turn = wide_turned(-phases[2 * ITEM + 1].x), start = phases[2 * ITEM], sum = make_double2(0.0, 0.0);
    for (uint plane = PLANES; plane-- > 0;) {
        double2 value = spectra[(size)plane * COLUMNS + waves[2 * ITEM]];
        if (waves[2 * ITEM + 1]) value.y = -value.y;
        sum = wide_plus(value, 1, wide_times(sum, turn));
    }
    modes[(size)moment * MODES + ITEM] = wide_times(sum, make_double2(scale * start.x, -scale * start.y));
}

KERNEL void from_modes(IN(double2) modes, uint potential, IN(uint) columns, IN(uint) order, IN(uint) waves,
        IN(double2) phases, OUT(double2) spectra) {
    uint column = ITEM % COLUMNS, plane = ITEM / COLUMNS;
    if (plane >= PLANES) return;
    double2 sum = make_double2(0.0, 0.0);
    for (uint place = columns[4 * column + 2]; place < columns[4 * column + 3]; place++) {
        size mode = order[place];
        double2 value = wide_times(modes[(size)potential * MODES + mode], phases[2 * mode]);
        value = wide_times(value, wide_turned(phases[2 * mode + 1].x * plane));
        if (waves[2 * mode + 1]) value.y = -value.y;
        sum = wide_plus(sum, phases[2 * mode + 1].y, value);
    }
    spectra[ITEM] = sum;
}

KERNEL void from_columns(IN(double2) spectra, IN(uint) rings, IN(uint) columns, OUT(double) rows) {
    uint point = ITEM % PITCH, plane = ITEM / PITCH % PLANES, ring = ITEM / PITCH / PLANES;
    if (ring >= RINGS || point >= rings[3 * ring]) return;
    uint points = rings[3 * ring], expected = 0;
    double2 turn = wide_turned((double)point / points), phase = make_double2(1.0, 0.0);
    double sum = 0;
    for (uint column = rings[3 * ring + 1]; column < rings[3 * ring + 2]; column++) {
        uint m = columns[4 * column + 1];
        if (m != expected) phase = wide_turned((double)((size)m * point % points) / points);
        sum += wide_times(spectra[(size)plane * COLUMNS + column], phase).x;
        phase = wide_times(phase, turn), expected = m + 1;
    }
    rows[ITEM] = sum;
}

KERNEL void unfold(IN(double) rows, IN(uint) rings, IN(double2) ends, OUT(real) potentials, uint potential) {
    uint point = ITEM % PITCH, slab = ITEM / PITCH % SLABS, ring = ITEM / PITCH / SLABS;
    if (ring >= RINGS || point >= rings[3 * ring] + GHOSTS) return;
    point %= rings[3 * ring];
    for (uint part = 0; part < WIDTH && slab + part < PLANES; part++) {
        double value = rows[ROW(ring, slab + part) + point];
        for (uint depth = 1; depth < 3 && depth < RINGS && (ring == 0 || ring == RINGS - 1); depth++) {
            uint other = ring == 0 ? depth : ring - depth;
            double multiple = ring == 0 ? ends[other].x : ends[other].y;
            if (multiple != 0) value += multiple * rows[ROW(other, slab + part) + point];
        }
        potentials[((size)potential * NODES + ITEM) * WIDTH + part] = value;
    }
}
