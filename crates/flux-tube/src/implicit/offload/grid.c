// What the implicit scheme's kernels share. A mode's values lie as in layout.rs, and its fields are [z][field].

#define MODE_VALUES ((size)4 * POINTS)
#define ZERO make_pair(R(0), R(0))
#define WIDE_ZERO make_double2(0.0, 0.0)

// One of the POINTS of a mode. Its plane starts at the point `start`, and its parts are `stride` apart.
typedef struct {
    uint z, species, start, stride, point;
} Place;

FUNCTION Place place_at(uint z, uint species, uint point) {
    Place place = {z, species, STARTS[z] + species * STRIDES[z], STRIDES[z], point};
    return place;
}

// `particles` has three tables over the points: the charge, energy, current and Z/T; the drifts per kx and per ky, for each
// sign of v∥; and the drive for each sign, z and the species.
FUNCTION Place place_of(IN(quad) particles, uint at) {
    quad own = particles[2 * POINTS + at];
    Place place = place_at((uint)own.z, (uint)own.w, 0);
    place.point = at - place.start;
    return place;
}

// Where the first part of its value lies in a mode, and its J₀ among the mode's gyro-averages.
FUNCTION uint value_at(Place place) { return 4 * place.start + place.point; }
FUNCTION uint shape_at(Place place) { return SHAPES * place.start + place.point; }

// The even or the odd part of H, where `first` points to the first part.
FUNCTION pair parity(GLOBAL const real* first, uint stride, int odd) { return make_pair(first[2 * odd * stride], first[(2 * odd + 1) * stride]); }
FUNCTION void set_parity(GLOBAL real* first, uint stride, int odd, pair value) { first[2 * odd * stride] = value.x, first[(2 * odd + 1) * stride] = value.y; }

FUNCTION pair narrowed(double2 value) { return make_pair((real)value.x, (real)value.y); }
FUNCTION real overlap(pair a, pair b) { return a.x * b.x + a.y * b.y; }

// The even or the odd part of χ, from the fields of one z and the point's gyro-averages.
FUNCTION pair potential(const pair* fields, GLOBAL const real* shapes, uint stride, real current, int odd) {
    if (odd) return FIELDS > 1 ? scaled(shapes[0] * current, fields[1]) : ZERO;
    return FIELDS > 2 ? plus(scaled(shapes[0], fields[0]), shapes[stride], fields[2]) : scaled(shapes[0], fields[0]);
}

FUNCTION void load_fields(GLOBAL const double2* from, pair* fields) {
    UNROLLED (int field = 0; field < 3; field++) fields[field] = field < FIELDS ? narrowed(from[field]) : ZERO;
}

// Adds a point's part of Σ Zn ∫ ψ F H d³v.
FUNCTION void add_sources(pair* sums, GLOBAL const real* shapes, uint stride, quad particle, pair even, pair odd) {
    real ring = particle.x * shapes[0];
    sums[0] = plus(sums[0], ring, even);
    if (FIELDS > 1) sums[1] = plus(sums[1], ring * particle.z, odd);
    if (FIELDS > 2) sums[2] = plus(sums[2], particle.x * shapes[stride], even);
}

// Every item of a group calls it.
FUNCTION void add_to_tally(LOCAL double* scratch, GLOBAL double* sum, double value) {
    value = group_sum(scratch, value);
    if (LANE == 0 && value != 0) add_double(sum, value);
}
