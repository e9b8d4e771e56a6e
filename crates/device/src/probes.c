// The ceilings of a device's memory.

KERNEL void copy(IN(quad) from, OUT(quad) to, uint count) {
    if (ITEM < count) to[ITEM] = from[ITEM];
}

// The place of an item's next access. Those of 32 neighbours are random within `span` values.
FUNCTION uint next_place(uint* own, uint* common, uint span, uint mask) {
    *own = *own * 1664525u + 1013904223u;
    *common = *common * 1664525u + 1013904223u;
    return ((*common >> 4) + ((*own >> 8) & (span - 1))) & mask;
}

KERNEL void gather(IN(real) values, OUT(real) sums, uint span, uint mask) {
    uint own = (uint)ITEM * 2654435761u, common = (uint)(ITEM / 32) * 2246822519u;
    real sum = 0;
    for (int n = 0; n < ACCESSES; n++) sum += values[next_place(&own, &common, span, mask)];
    sums[ITEM] = sum;
}

KERNEL void scatter(OUT(real) values, uint span, uint mask) {
    uint own = (uint)ITEM * 2654435761u, common = (uint)(ITEM / 32) * 2246822519u;
    for (int n = 0; n < ACCESSES; n++) add_real(values + next_place(&own, &common, span, mask), R(1));
}
