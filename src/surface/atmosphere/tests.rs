use super::*;

const LAST: usize = SKY_WIDTH - 1;

fn at(degrees: f32) -> Daylight {
    Atmosphere::new(1.0).daylight(degrees.to_radians())
}

fn horizon(light: &Daylight, column: usize) -> Vec3 {
    light.sky[column]
}

fn zenith(light: &Daylight) -> Vec3 {
    light.sky[SKY_WIDTH * (SKY_HEIGHT - 1)]
}

#[test]
fn the_zenith_is_blue_by_day_at_dusk_and_at_night() {
    for degrees in [60.0, 25.0, 8.0, 2.0, -3.0, -40.0] {
        let [red, green, blue] = zenith(&at(degrees)).to_array();
        assert!(red < green && green < blue && blue > 1.5 * red, "{degrees}°: {red} {green} {blue}");
    }
}

#[test]
fn the_horizon_at_noon_is_pale_blue_all_round() {
    let noon = at(60.0);
    for column in 0..SKY_WIDTH {
        let [red, green, blue] = horizon(&noon, column).to_array();
        assert!(red < green && green < blue && blue < 1.7 * red, "column {column}: {red} {green} {blue}");
    }
}

#[test]
fn a_low_sun_is_red_and_gilds_its_own_side_of_the_sky() {
    let (noon, low) = (at(60.0), at(2.0));
    assert!(noon.sun.z > 0.75 * noon.sun.x && low.sun.x > 1.5 * low.sun.y && low.sun.y > 2.0 * low.sun.z);
    let (towards, away) = (horizon(&low, 10), horizon(&low, LAST));
    assert!(towards.x > towards.y && towards.y > 2.0 * towards.z, "{towards}");
    assert!(away.z > away.y && away.z > 0.8 * away.x && away.x < towards.x / 3.0, "{away}");
    assert!(low.ambient[1].x > 1.3 * low.ambient[2].x);
    assert_eq!(at(-0.3).sun, Vec3::ZERO);
}

#[test]
fn sunlight_from_overhead_follows_the_extinction_that_the_shaders_use() {
    for haze in [0.0, 1.0, 10.0] {
        let (rayleigh, mie) = extinction(haze);
        let depth = rayleigh * 8000.0 * (-0.5_f32 / 8.0).exp() + mie * 1200.0 * (-0.5_f32 / 1.2).exp();
        // What is left over is the ozone's.
        let share = Atmosphere::new(haze).daylight(PI / 2.0).sun / (-depth).exp();
        assert!(share.min_element() > 0.93 && share.max_element() < 1.01, "haze {haze}: {share}");
    }
}

#[test]
fn an_even_sky_gives_its_radiance_to_level_ground_and_half_of_it_to_a_wall() {
    let [up, towards, away] = ambient(&[Vec3::ONE; SKY_WIDTH * SKY_HEIGHT]).map(|light| light.x);
    assert!((up - 1.0).abs() < 0.01 && (towards - 0.5).abs() < 0.01 && (away - 0.5).abs() < 0.01);
}

#[test]
fn the_picture_dims_steadily_from_noon_to_night() {
    let atmosphere = Atmosphere::new(1.0);
    let level_ground = |tenths: i32| {
        let radians = (tenths as f32 / 10.0).to_radians();
        let light = atmosphere.daylight(radians);
        (light.sun * radians.sin() + light.ambient[0]).dot(LUMINANCE) * light.exposure
    };
    let levels: Vec<_> = (-200..=600).step_by(5).map(level_ground).collect();
    assert!(levels.windows(2).all(|pair| (0.97..1.3).contains(&(pair[1] / pair[0]))), "{levels:?}");
    assert!((0.02..0.12).contains(&levels[0]), "night is {}", levels[0]);
    let noon = at(60.0);
    assert!((2.7..3.3).contains(&((noon.sun + noon.ambient[0]).dot(LUMINANCE) * noon.exposure)));
}

#[test]
fn every_sun_gives_finite_light_and_no_black_sky() {
    for haze in [0.0, 1.0, 100.0] {
        let atmosphere = Atmosphere::new(haze);
        for degrees in (-90..=90).step_by(3) {
            let light = atmosphere.daylight((degrees as f32).to_radians());
            assert_eq!(light.sky.len(), SKY_WIDTH * SKY_HEIGHT);
            assert!(light.sky.iter().chain(&light.ambient).all(|it| it.is_finite() && it.min_element() > 0.0));
            assert!(light.sun.is_finite() && light.sun.min_element() >= 0.0 && light.exposure.is_normal());
        }
    }
}
