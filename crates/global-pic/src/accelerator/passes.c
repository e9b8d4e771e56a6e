// The passes that deposit, by one METHOD. A point adds ROWS patches of PATCH nodes, which have WIDTH values each.

FUNCTION void add_node(Sink sink, uint node, const real* values) {
#if METHOD == TILES
    // Sorted markers touch few lines, so the work-group keeps those that it meets first.
    uint line = node / LINE + 1, slot = (line * 2654435761u >> 8) % SLOTS, held = claim(sink.tags + slot, 0u, line);
    if (held == 0 || held == line) {
        UNROLLED (int n = 0; n < WIDTH; n++) add_local(sink.lines + (slot * LINE + node % LINE) * WIDTH + n, values[n]);
        return;
    }
#endif
    add_reals(sink.mesh + (size)node * WIDTH, values, WIDTH);
}

FUNCTION void add_patch(Sink sink, uint node, const real* values) {
    if (METHOD != TILES && PATCH * WIDTH == 4 && node % 2 == 0) {
        add_reals(sink.mesh + (size)node * WIDTH, values, 4);
    } else {
        UNROLLED (int n = 0; n < PATCH; n++) add_node(sink, node + n, values + n * WIDTH);
    }
}

#define KEPT(node, index, value) (((size)(index) * (PLACES + MOMENTS) + (value)) * NODES + (node))

FUNCTION void add_point(Sink sink, uint node, const real* at, const real* weights) {
#if METHOD == BINNED
    uint index = count_up(sink.filled + node, 1u);
    if (index < CAPACITY) {
        UNROLLED (int n = 0; n < PLACES; n++) sink.bins[KEPT(node, index, n)] = at[n];
        UNROLLED (int n = 0; n < MOMENTS; n++) sink.bins[KEPT(node, index, PLACES + n)] = weights[n];
        return;
    }
#endif
    UNROLLED (int row = 0; row < ROWS; row++) {
        real shares[PATCH * WIDTH], values[PATCH * WIDTH];
        patch(at, row, shares);
        UNROLLED (int moment = 0; moment < MOMENTS; moment++) {
            UNROLLED (int n = 0; n < PATCH * WIDTH; n++) values[n] = shares[n] * weights[moment];
            add_patch(sink, (uint)moment * NODES + node + row * RING_PITCH, values);
        }
    }
}

// All items of a group open and close its sink together.
#define OPEN_SINK                                                                                   \
    SHARED uint tags[SLOTS];                                                                        \
    SHARED real lines[SLOTS * LINE * WIDTH];                                                        \
    Sink sink = {mesh + (size)(GROUP_INDEX % COPIES) * MOMENTS * NODES * WIDTH, tags, lines, filled, bins}; \
    clear_lines(sink)

FUNCTION void clear_lines(Sink sink) {
#if METHOD == TILES
    for (uint slot = LANE; slot < SLOTS; slot += GROUP) sink.tags[slot] = 0;
    for (uint n = LANE; n < SLOTS * LINE * WIDTH; n += GROUP) sink.lines[n] = 0;
    SYNC();
#endif
}

FUNCTION void close_sink(Sink sink) {
#if METHOD == TILES
    SYNC();
    for (uint place = LANE; place < SLOTS * LINE; place += GROUP) {
        real values[WIDTH];
        bool used = false;
        UNROLLED (int n = 0; n < WIDTH; n++) values[n] = sink.lines[place * WIDTH + n], used |= values[n] != 0;
        if (used) add_reals(sink.mesh + ((size)(sink.tags[place / LINE] - 1) * LINE + place % LINE) * WIDTH, values, WIDTH);
    }
#endif
}

// Gathers, pushes and deposits, as the meshes' push.rs do. `leaving` gets the number of markers that leave the domain,
// and then their places. `tally` gets `share` times their power, and those that crossed the radial boundary.
KERNEL void push(OUT(real) state, OUT(real) staged, OUT(real) totals, uint count, uint first, uint last, real to_next,
        real to_end, IN(quad) tables, IN(real) potentials, OUT(real) mesh, OUT(uint) filled, OUT(real) bins,
        OUT(uint) leaving, OUT(double) tally, double share) {
    SHARED double scratch[GROUP];
    OPEN_SINK;
    Stage stage = {first, last, to_next, to_end};
    real sums[3] = {0, 0, 0};
    for (uint turn = 0; turn < CHUNK && MARKER(turn) < count; turn++) {
        uint marker = MARKER(turn);
        real start[MOVING], place[MOVING], total[MOVING], next[MOVING];
        real moment = state[AT(PARTS, marker, MOMENT)], volume = state[AT(PARTS, marker, VOLUME)];
        UNROLLED (int part = 0; part < MOVING; part++) {
            start[part] = state[AT(PARTS, marker, part)];
            place[part] = first ? start[part] : staged[AT(PARTS, marker, part)];
            total[part] = SUMMED && !first ? totals[AT(MOVING, marker, part)] : 0;
        }
        Motion moving = motion(place, moment, volume, first, true, tables, potentials);
        if (MOMENTS > 1 && first) {
            state[AT(PARTS, marker, VELOCITY)] = start[VELOCITY] = place[VELOCITY];
            state[AT(PARTS, marker, WEIGHT)] = start[WEIGHT] = place[WEIGHT];
        }
        sums[0] += moving.power[0], sums[1] += moving.power[1];
        UNROLLED (int part = TOROIDAL; part < MOVING; part++) next[part] = advance(stage, start[part], moving.rates[part], total + part);
        next_place(stage, start, place, moving.rates, tables, total, next);
        if (last && !(next[RADIUS] >= INNER && next[RADIUS] <= OUTER)) {
            sums[2] += 1;
            UNROLLED (int part = 0; part < MOVING; part++) next[part] = REFLECTION[part] * start[part];
        }
        next[RADIUS] = limited(next[RADIUS], INNERMOST, OUTERMOST);
        next[POLOIDAL] -= rint(next[POLOIDAL]);
        next[TOROIDAL] -= floor(next[TOROIDAL]);
        UNROLLED (int part = 0; part < MOVING; part++) {
            (last ? state : staged)[AT(PARTS, marker, part)] = next[part];
            if (SUMMED && !last) totals[AT(MOVING, marker, part)] = total[part];
        }
        real slab = limited(floor(next[TOROIDAL] * ALL_SLABS), 0, ALL_SLABS - 1);
        if (SLABS < ALL_SLABS && (slab < FIRST_SLAB || slab >= FIRST_SLAB + SLABS)) {
            leaving[1 + count_up(leaving, 1u)] = marker;
        } else {
            spread(next, moment, tables, sink);
        }
    }
    close_sink(sink);
    UNROLLED (int n = 0; n < 3; n++) {
        double sum = group_sum(scratch, sums[n]);
        if (LANE == 0 && sum != 0) add_double(tally + n, n < 2 ? share * sum : sum);
    }
}

// Deposits the markers at `places`, or if they are not `listed` the first `count`. `moving` is their state or stage.
KERNEL void deposit(IN(real) state, IN(real) moving, IN(uint) places, uint listed, uint count, uint scrambled,
        IN(quad) tables, OUT(real) mesh, OUT(uint) filled, OUT(real) bins) {
    OPEN_SINK;
    for (uint turn = 0; turn < CHUNK && MARKER(turn) < count; turn++) {
        uint marker = listed ? places[MARKER(turn)] : MARKER(turn);
        real place[MOVING], moment = state[AT(PARTS, marker, MOMENT)];
        UNROLLED (int part = 0; part < MOVING; part++) place[part] = moving[AT(PARTS, marker, part)];
        if (scrambled && (float_bits((float)moment) & 16)) place[WEIGHT] = -place[WEIGHT];
        spread(place, moment, tables, sink);
    }
    close_sink(sink);
}

// The second stage of binning: an item sums one row of one bin's points, and adds that once.
KERNEL void empty_bins(OUT(real) mesh, OUT(uint) filled, OUT(real) bins) {
#if METHOD == BINNED
    uint node = ITEM % NODES, row = ITEM / NODES % ROWS, moment = ITEM / NODES / ROWS, count = filled[node];
    if (moment >= MOMENTS || count == 0) return;
    real sums[PATCH * WIDTH] = {0}, shares[PATCH * WIDTH], at[PLACES];
    for (uint index = 0; index < count && index < CAPACITY; index++) {
        UNROLLED (int n = 0; n < PLACES; n++) at[n] = bins[KEPT(node, index, n)];
        real weight = bins[KEPT(node, index, PLACES + moment)];
        patch(at, row, shares);
        UNROLLED (int n = 0; n < PATCH * WIDTH; n++) sums[n] += weight * shares[n];
    }
    Sink sink = {mesh, 0, 0, filled, bins};
    add_patch(sink, moment * NODES + node + row * RING_PITCH, sums);
#endif
}
