//! Spherical harmonics to third order, as AmbiX orders and scales them.

/// How many there are.
pub const HARMONICS: usize = 16;
/// The order of each.
pub const ORDERS: [usize; HARMONICS] = [0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3];

/// The gains that put a sound in a direction: ahead, left and up. Those of order n grow with the nth power of its
/// length, so a shorter one spreads the sound all round.
#[inline]
pub fn harmonics([x, y, z]: [f32; 3]) -> [f32; HARMONICS] {
    const ROOT_3: f32 = 1.732_050_8;
    const ROOT_15: f32 = 3.872_983_4;
    const ROOT_3_8THS: f32 = 0.612_372_4;
    const ROOT_5_8THS: f32 = 0.790_569_4;
    let (xx, yy, zz) = (x * x, y * y, z * z);
    let (flat, tilt) = (xx + yy, ROOT_3_8THS * (4.0 * zz - xx - yy));
    [
        1.0,
        y,
        z,
        x,
        ROOT_3 * x * y,
        ROOT_3 * y * z,
        zz - 0.5 * flat,
        ROOT_3 * x * z,
        0.5 * ROOT_3 * (xx - yy),
        ROOT_5_8THS * y * (3.0 * xx - yy),
        ROOT_15 * x * y * z,
        y * tilt,
        z * (zz - 1.5 * flat),
        x * tilt,
        0.5 * ROOT_15 * z * (xx - yy),
        ROOT_5_8THS * x * (xx - 3.0 * yy),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_orders_products_are_a_legendre_polynomial_of_the_angle_between_two_directions() {
        let (a, b) = ([2.0 / 7.0, 3.0 / 7.0, -6.0 / 7.0], [-4.0 / 9.0, 1.0 / 9.0, 8.0 / 9.0]);
        let c: f32 = -53.0 / 63.0;
        let mut sums = [0.0; 4];
        (0..HARMONICS).for_each(|n| sums[ORDERS[n]] += harmonics(a)[n] * harmonics(b)[n]);
        let expected = [1.0, c, 1.5 * c * c - 0.5, 2.5 * c * c * c - 1.5 * c];
        assert!(sums.iter().zip(expected).all(|(sum, expected)| (sum - expected).abs() < 1e-6), "{sums:?}");
    }
}
