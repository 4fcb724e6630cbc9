// Real spherical harmonics, in the order and with the signs that scans use.

// Bands 1 to 3 in the direction of a unit vector.
fn sh_basis(x: f32, y: f32, z: f32) -> array<f32, 15> {
    let xx = x * x;
    let yy = y * y;
    let zz = z * z;
    let ring = xx + yy;
    return array(
        y * -0.4886025,
        z * 0.4886025,
        x * -0.4886025,
        x * y * 1.0925484,
        y * z * -1.0925484,
        (zz * 2 - ring) * 0.31539157,
        x * z * -1.0925484,
        (xx - yy) * 0.5462742,
        y * (xx * 3 - yy) * -0.5900436,
        x * y * z * 2.8906114,
        y * (zz * 4 - ring) * -0.4570458,
        z * (zz * 2 - ring * 3) * 0.37317633,
        x * (zz * 4 - ring) * -0.4570458,
        z * (xx - yy) * 1.4453057,
        x * (xx - yy * 3) * -0.5900436,
    );
}
