// The solves of streaming.rs and response.rs.
//
// The recurrences along a chain are linear, so every turn is solved at once: `open_turns` finds what each turn sends out of
// its ends when nothing comes in, and `sweep_turns` joins those before it solves its own turn. An item has one band and speed
// of one mode.

// What a mode knows of its chain. `response` is where its matrix starts, in vectors.
typedef struct {
    uint first, modes, periodic, streaming, response, responds, zonal, smoothed;
} Chain;

#define CHAIN(mode) (((GLOBAL const Chain*)chains)[mode])
#define ELEMENTS (NODES / 2)
#define ORBITS (SPECIES * BLOCKS * VECTOR)
#define ORBIT_OF_ITEM                                                                                            \
    if (ITEM >= (size)MODES * ORBITS) return;                                                                    \
    uint mode = ITEM / ORBITS, orbit = ITEM % ORBITS, species = orbit / (BLOCKS * VECTOR), point = orbit % (BLOCKS * VECTOR); \
    Chain chain = CHAIN(mode);                                                                                   \
    size block = (size)chain.streaming * (ORBITS / VECTOR) + orbit / VECTOR;                                     \
    GLOBAL const real* table = elements + block * (ELEMENTS * 36 * VECTOR) + orbit % VECTOR
#define WEIGHT(element, row, input) table[((element) * 36 + (row) * 6 + (input)) * VECTOR]
#define EACH_ELEMENT(name) _Pragma("unroll 8") for (int name = 0; name < ELEMENTS; name++)

// One row of an element's table, applied to the even and the odd part at its two points.
FUNCTION pair combined(GLOBAL const real* table, int element, int row, const pair* inputs) {
    pair sum = ZERO;
    UNROLLED (int n = 0; n < 4; n++) sum = plus(sum, WEIGHT(element, row, n), inputs[n]);
    return sum;
}

FUNCTION void load_element(GLOBAL const real* values, int element, uint species, uint point, pair* inputs) {
    UNROLLED (int n = 0; n < 4; n++) {
        Place place = place_at(2 * element + n / 2, species, point);
        inputs[n] = point < place.stride ? parity(values + value_at(place), place.stride, n % 2) : ZERO;
    }
}

// b of a stage's first solve, from the explicit rate.
KERNEL void begin_stage(IN(real) rates, IN(real) current, IN(real) older, IN(real) collided, real time, OUT(real) given) {
    UNROLLED (int part = 0; part < 4 && ITEM < (size)MODES * POINTS; part++) {
        size at = (size)part * MODES * POINTS + ITEM;
        given[at] = current[at] + ((older[at] - current[at]) * HISTORY + rates[at] * time) + (COLLISIONS ? collided[at] : 0);
    }
}

// b of its second: that of the first, plus (Z/T) χ of the fields' change.
KERNEL void add_change(IN(real) given, IN(double2) changes, IN(real) shapes, IN(quad) particles, OUT(real) sums) {
    if (ITEM >= (size)MODES * POINTS) return;
    uint mode = ITEM / POINTS, at = ITEM % POINTS;
    Place place = place_of(particles, at);
    quad particle = particles[at];
    size first = mode * MODE_VALUES + value_at(place);
    pair own[3];
    load_fields(changes + ((size)mode * NODES + place.z) * FIELDS, own);
    UNROLLED (int odd = 0; odd < 2; odd++) {
        pair chi = potential(own, shapes + (size)mode * SHAPES * POINTS + shape_at(place), place.stride, particle.z, odd);
        set_parity(sums + first, place.stride, odd, plus(parity(given + first, place.stride, odd), particle.w, chi));
    }
}

// `ends` gets t at the turn's right end and e at its left, and `gains` that e for a unit of t from the left.
KERNEL void open_turns(IN(real) given, IN(uint) chains, IN(real) elements, OUT(quad) ends, OUT(real) gains) {
    ORBIT_OF_ITEM;
    pair flux = ZERO, face = ZERO, inputs[4];
    real passed = 1, through = 1, gain = 0;
    EACH_ELEMENT(element) {
        load_element(given + mode * MODE_VALUES, element, species, point, inputs);
        face = plus(face, through, plus(combined(table, element, 1, inputs), WEIGHT(element, 1, 4), flux));
        gain += through * WEIGHT(element, 1, 4) * passed;
        flux = plus(combined(table, element, 0, inputs), WEIGHT(element, 0, 4), flux);
        passed *= WEIGHT(element, 0, 4), through *= WEIGHT(element, 1, 5);
    }
    quad both = {flux.x, flux.y, face.x, face.y};
    ends[ITEM] = both, gains[ITEM] = gain;
}

// It finds the odd part only if `both`.
KERNEL void sweep_turns(IN(real) given, IN(uint) chains, IN(real) elements, IN(real) turns, IN(quad) ends, IN(real) gains,
        uint both, OUT(real) solution) {
    ORBIT_OF_ITEM;
    GLOBAL const real* turn = turns + block * (3 * VECTOR) + orbit % VECTOR;
    GLOBAL const quad* linked = ends + (size)chain.first * ORBITS + orbit;
    real passed = turn[0], through = turn[VECTOR], gain = gains[ITEM], whole = 1, later = 1;
    pair flux = ZERO, entering = ZERO, face = ZERO, around = ZERO, inputs[4], fluxes[ELEMENTS];
    if (chain.periodic) {
        for (uint link = 0; link < chain.modes; link++) {
            quad own = linked[(size)link * ORBITS];
            flux = plus(make_pair(own.x, own.y), passed, flux), whole *= passed;
        }
        flux = scaled(1 / (1 - whole), flux), whole = 1;
    }
    _Pragma("unroll 4") for (uint link = 0; link < chain.modes; link++) {
        quad own = linked[(size)link * ORBITS];
        pair left = plus(make_pair(own.z, own.w), gain, flux);
        if (chain.first + link == mode) entering = flux;
        if (chain.first + link > mode) face = plus(face, later, left), later *= through;
        around = plus(around, whole, left), whole *= through;
        flux = plus(make_pair(own.x, own.y), passed, flux);
    }
    face = plus(face, later, chain.periodic ? scaled(1 / (1 - whole), around) : scaled(turn[2 * VECTOR], flux));

    EACH_ELEMENT(element) {
        load_element(given + mode * MODE_VALUES, element, species, point, inputs);
        fluxes[element] = entering;
        entering = plus(combined(table, element, 0, inputs), WEIGHT(element, 0, 4), entering);
    }
    EACH_ELEMENT(back) {
        int element = ELEMENTS - 1 - back;
        load_element(given + mode * MODE_VALUES, element, species, point, inputs);
#define OUTPUT(row) plus(plus(combined(table, element, row, inputs), WEIGHT(element, row, 4), fluxes[element]), WEIGHT(element, row, 5), face)
        UNROLLED (int n = 0; n < 4; n++) {
            Place place = place_at(2 * element + n / 2, species, point);
            if (point < place.stride && (both || n % 2 == 0)) {
                set_parity(solution + mode * MODE_VALUES + value_at(place), place.stride, n % 2, plus(inputs[n], 1, OUTPUT(2 + n)));
            }
        }
        face = OUTPUT(1);
    }
}

// The fields' part of the history, (10Φ − Φ⁻)/9.
FUNCTION double2 history(GLOBAL const double2* current, GLOBAL const double2* older, size at) {
    return wide_plus(current[at], -1.0 / 9.0, wide_plus(older[at], -1, current[at]));
}

// K₀ times the history, at one unknown. `zonal` has each z's weight in ⟨φ⟩ and its response to that.
FUNCTION double2 vacuum(GLOBAL const double2* current, GLOBAL const double2* older, size at, Chain chain, IN(double) diagonal, IN(double2) zonal) {
    double2 sum = wide_plus(WIDE_ZERO, diagonal[at], history(current, older, at));
    if (chain.zonal && at % FIELDS == 0) {
        double2 mean = WIDE_ZERO;
        _Pragma("unroll 8") for (uint n = 0; n < chain.modes * NODES; n++) {
            mean = wide_plus(mean, zonal[n % NODES].x, history(current, older, ((size)chain.first * NODES + n) * FIELDS));
        }
        sum = wide_plus(sum, -zonal[at / FIELDS % NODES].y / chain.modes, mean);
    }
    return sum;
}

// A team finds what the field equations lack at one z of one mode.
KERNEL void find_lack(IN(real) solution, IN(real) shapes, IN(quad) particles, IN(uint) chains, IN(double2) current,
        IN(double2) older, IN(double) diagonal, IN(double2) zonal, OUT(pair) lack) {
    SHARED real scratch[GROUP];
    bool present = ITEM / TEAM < (size)MODES * NODES;
    uint mode = present ? ITEM / TEAM / NODES : 0, z = ITEM / TEAM % NODES, member = LANE % TEAM, stride = STRIDES[z];
    pair sums[3] = {ZERO, ZERO, ZERO}, own = ZERO;
    _Pragma("unroll 4") for (uint n = member; n < SPECIES * stride; n += TEAM) {
        Place place = place_at(z, n / stride, n % stride);
        GLOBAL const real* first = solution + mode * MODE_VALUES + value_at(place);
        add_sources(sums, shapes + (size)mode * SHAPES * POINTS + shape_at(place), stride, particles[STARTS[z] + n],
            parity(first, stride, 0), FIELDS > 1 ? parity(first, stride, 1) : ZERO);
    }
    UNROLLED (int field = 0; field < FIELDS; field++) {
        real re = team_sum(scratch, sums[field].x), im = team_sum(scratch, sums[field].y);
        if (member == field) own = make_pair(re, im);
    }
    if (!present || member >= FIELDS) return;
    size at = ITEM / TEAM * FIELDS + member;
    lack[at] = narrowed(wide_plus(make_double2((double)own.x, (double)own.y), -1, vacuum(current, older, at, CHAIN(mode), diagonal, zonal)));
}

// A team finds the change of one unknown, and takes its levels through the stage as `Levels::finish` does. `bends` gets
// w − 2Φ + Φ⁻.
KERNEL void apply_response(IN(pair) lack, IN(real) responses, IN(uint) chains, IN(double2) current, OUT(double2) older,
        OUT(double2) predicted, OUT(double2) changes, OUT(double2) bends) {
    SHARED real scratch[GROUP];
    bool present = ITEM / TEAM < (size)MODES * NODES * FIELDS;
    size at = present ? ITEM / TEAM : 0;
    Chain chain = CHAIN(at / (NODES * FIELDS));
    uint count = chain.responds * chain.modes * NODES * FIELDS, first = chain.first * NODES * FIELDS;
    GLOBAL const real* row = responses + ((size)chain.response + (at - first) * ((count + VECTOR - 1) / VECTOR)) * VECTOR;
    pair sum = ZERO;
    _Pragma("unroll 8") for (uint column = LANE % TEAM; column < count; column += TEAM) sum = plus(sum, row[column], lack[first + column]);
    double re = team_sum(scratch, sum.x), im = team_sum(scratch, sum.y);
    if (!present || LANE % TEAM > 0) return;
    double2 change = make_double2(re, im), now = current[at], back = wide_plus(older[at], -1, now);
    double2 ahead = wide_plus(change, -1.0 / 9.0, back), step = wide_plus(wide_plus(WIDE_ZERO, 0.75, ahead), -0.25, back);
    changes[at] = change, bends[at] = wide_plus(ahead, 1, back), older[at] = wide_plus(now, 1, step);
    predicted[at] = wide_plus(wide_plus(now, 8.0 / 3.0, step), 2.0 / 3.0, back);
}

// The fields' part of the scheme's damping. `weights` has each mode's and z's in the free energy.
KERNEL void weigh_bends(IN(double2) bends, IN(uint) chains, IN(double) diagonal, IN(double2) zonal, IN(double) weights,
        OUT(double) tally) {
    SHARED double scratch[GROUP];
    double energy = 0;
    if (ITEM < (size)MODES * NODES * FIELDS) {
        double2 source = vacuum(bends, bends, ITEM, CHAIN(ITEM / (NODES * FIELDS)), diagonal, zonal);
        energy = weights[ITEM / FIELDS] * (bends[ITEM].x * source.x + bends[ITEM].y * source.y);
    }
    add_to_tally(scratch, tally + FIELD_BENDS, energy);
}

// The losses that a stage's second solve shows, times the implicit time. `first` and `second` are the two solves' b.
KERNEL void measure_solve(IN(real) solution, IN(real) first, IN(real) second, IN(real) collided, IN(real) current,
        IN(real) older, IN(quad) particles, IN(real) multiplicities, OUT(double) tally) {
    SHARED double scratch[GROUP];
    real outside = 0, grid = 0;
    if (ITEM < (size)MODES * POINTS) {
        Place place = place_of(particles, ITEM % POINTS);
        real weight = particles[ITEM % POINTS].y * multiplicities[ITEM / POINTS];
        UNROLLED (int part = 0; part < 4; part++) {
            size at = ITEM / POINTS * MODE_VALUES + value_at(place) + part * place.stride;
            real h = solution[at], given = first[at] - (COLLISIONS ? collided[at] : 0);
            outside += weight * h * (given - current[at] - (older[at] - current[at]) * HISTORY);
            grid += weight * h * (second[at] - h);
        }
    }
    add_to_tally(scratch, tally + EXPLICIT, outside);
    add_to_tally(scratch, tally + GRID, grid);
}

// The smoothing of smoothing.rs, and `Levels::finish`. `after` is H after collisions. `measure` is a `Measure`.
KERNEL void finish_stage(IN(real) solution, IN(real) after, IN(real) collided, IN(real) current, OUT(real) older,
        OUT(real) predicted, IN(real) smoothing, IN(uint) chains, IN(quad) particles, IN(real) multiplicities, real time,
        uint measure, OUT(double) tally) {
    SHARED double scratch[GROUP];
    real bent = 0, smoothed = 0, scattered = 0;
    if (ITEM < (size)MODES * POINTS) {
        uint mode = ITEM / POINTS;
        Place place = place_of(particles, ITEM % POINTS);
        size first = mode * MODE_VALUES + value_at(place);
        real added[4] = {0, 0, 0, 0}, backs[4];
        UNROLLED (int part = 0; part < 4; part++) backs[part] = older[first + part * place.stride];
        if (CHAIN(mode).smoothed) {
            UNROLLED (int n = 0; n < 18; n++) {
                int odd = n / 9, near = (n % 9 - 1) % 4, offset = n % 9 == 0 ? 0 : (near - 2 + near / 2) * (n % 9 > 4 ? SPEEDS : 1);
                real weight = smoothing[9 * (2 * place.start + odd * place.stride + place.point / VECTOR * VECTOR) + n % 9 * VECTOR + place.point % VECTOR];
                pair value = parity(solution + first + (place.point + offset < place.stride ? offset : 0), place.stride, odd);
                added[2 * odd] += weight * value.x, added[2 * odd + 1] += weight * value.y;
            }
        }
        UNROLLED (int part = 0; part < 4; part++) {
            size at = first + part * place.stride;
            real now = current[at], back = backs[part] - now, ahead = after[at] + added[part] * time - now;
            real change = ahead * R(0.75) - back * R(0.25);
            older[at] = now + change, predicted[at] = now + (change * R(8.0 / 3.0) + back * R(2.0 / 3.0));
            bent += (ahead + back) * (ahead + back);
            if (measure > 1) smoothed -= solution[at] * added[part] * time, scattered -= COLLISIONS ? solution[at] * collided[at] : 0;
        }
        real weight = particles[ITEM % POINTS].y * multiplicities[mode];
        bent *= weight, smoothed *= weight, scattered *= weight;
    }
    // PoCL miscompiles barriers under two successive conditions, so there is only one.
    if (measure == 0) return;
    add_to_tally(scratch, tally + BENDS, bent);
    add_to_tally(scratch, tally + GRID, smoothed);
    add_to_tally(scratch, tally + SCATTERED, scattered);
}
