//! A terrain's block volumes: what the host asks for, grouped into sites that are built when the eye comes near.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{DVec2, DVec3, IVec2, IVec3, Vec3Swizzles};

use super::block::Block;
use super::demo;
use super::ground::MAX_LEVEL;
use super::lattice::{BlockLattice, CHUNK, Span, at_level, chunk_of};
use super::site::{MARGIN, Site, SitePart, SiteShape, union};
use super::volume::Volume;
use super::vox::{Stamp, VoxModel, VoxPlacement};
use crate::error::{Result, require};
use crate::geometry::camera::Camera;
use crate::geometry::rect::Rect;
use crate::terrain::constants::CLUSTER_QUADS;
use crate::terrain::edited_tile::EditedMaker;
use crate::terrain::job::pause;
use crate::terrain::layout::Layout;
use crate::terrain::source::TileMaker;
use crate::terrain::stream::Terrain;
use crate::terrain::volume::{BlockVolume, MAX_VOLUMES};

/// The most blocks along the side of a site, in plan.
const MAX_SIDE: i32 = 2560;
/// The most blocks in one call to [`Caves::fill`].
const MAX_FILL: usize = 1 << 26;

/// Blocks of about 1 m under and on a terrain: caves, mines and buildings.
///
/// Whatever overlaps in plan becomes one volume, which is built on the job queue when the eye or a query comes
/// near. Models and
/// mazes are placed in the maker's own metres. Methods that take the terrain measure from its
/// [origin](Terrain::set_origin), as queries do. The blocks stretch with [`Terrain::set_exaggeration`].
pub struct Caves {
    maker: Arc<dyn TileMaker>,
    layout: Layout,
    lattice: BlockLattice,
    sites: Vec<Site>,
    /// An id that is unique to these caves.
    pub(crate) id: u64,
    /// The mazes and models that have been added, each with its area and margin; and the boxes that have been filled.
    authored: Vec<(SiteShape, [IVec2; 2], i32)>,
    pub(crate) fills: Vec<(Span, Block)>,
    /// The id of the terrain that has been given the latest volumes.
    given_to: Option<u64>,
    /// The id of the terrain that the volumes are built in, and how much of its change log has been read.
    followed: (u64, usize),
}

/// Statistics of the volumes that have been built.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CaveInfo {
    /// Chunks of 16³ blocks with ground or blocks in them. One of untouched rock stores no blocks.
    pub chunks_loaded: usize,
    /// Chunks that have faces.
    pub chunks_with_faces: usize,
    /// Chunks that were built for the latest revision of each volume.
    pub chunks_rebuilt: usize,
    /// Faces of blocks, before merging.
    pub faces: usize,
    /// Triangles, after merging.
    pub triangles: usize,
    /// Bytes of packed blocks.
    pub block_bytes: usize,
}

/// The samples over a site, and over so many supercells round it.
fn samples_of(site: &Site, lattice: &BlockLattice, supercells: i32) -> Rect {
    let corners = [site.area[0] - supercells * lattice.blocks, site.area[1] + supercells * lattice.blocks];
    let [min, max] = corners.map(|corner| lattice.grid_from_blocks(at_level(corner, 0)).xz().as_uvec2());
    Rect { min, max }
}

impl Caves {
    /// Creates caves with no blocks. `maker` must give the tiles of the terrain that they will be drawn with.
    pub fn new(maker: Arc<dyn TileMaker>) -> Self {
        static IDS: AtomicU64 = AtomicU64::new(1);
        let (layout, id) = (maker.layout(), IDS.fetch_add(1, Ordering::Relaxed));
        let (sites, authored, fills, given_to, followed) = Default::default();
        Self { lattice: BlockLattice::new(&layout), layout, maker, sites, id, authored, fills, given_to, followed }
    }

    /// Caves with the same mazes and models and then these boxes, of which nothing is built yet.
    pub(crate) fn refilled(&self, fills: impl Iterator<Item = (Span, Block)>) -> Result<Self> {
        let mut new = Self::new(self.maker.clone());
        self.authored.iter().try_for_each(|(shape, area, margin)| new.author(shape.clone(), *area, *margin))?;
        fills.into_iter().try_for_each(|(span, block)| new.fill_span(span, block))?;
        Ok(new)
    }

    fn author(&mut self, shape: SiteShape, area: [IVec2; 2], margin: i32) -> Result<()> {
        self.add(shape.clone(), area, margin).map(|()| self.authored.push((shape, area, margin)))
    }

    /// Adds the cave system that is made for the demo world.
    pub fn add_demo(&mut self) -> Result<()> {
        let Layout { spacing, height_step, .. } = self.layout;
        let is_demo = spacing == [0.5; 2] && self.layout.extent() == [16_384.0; 2] && (height_step - 0.01).abs() < 1e-9;
        require!(is_demo, "the demo's caves need the demo's terrain, with no exaggeration");
        self.author(SiteShape::Demo, demo::AREA, 0)
    }

    /// A camera in a tunnel of the demo's caves.
    pub fn demo_viewpoint() -> Camera {
        demo::viewpoint()
    }

    /// A flight through the demo's caves, with a camera every 4 m: in at a mouth, and out along the ravine.
    #[doc(hidden)]
    pub fn demo_flight() -> Vec<Camera> {
        demo::flight(4.0)
    }

    /// Digs a maze of tunnels and halls, 40 to 200 blocks deep, between two corners given as X and Z.
    pub fn add_tunnels(&mut self, min: [f64; 2], max: [f64; 2], seed: u32) -> Result<()> {
        let [first, end] = [self.block_at([min[0], 0.0, min[1]])?, self.block_at([max[0], 0.0, max[1]])?];
        let area = [first.min(end).xz(), first.max(end).xz()].map(|corner| corner.floor().as_ivec2());
        self.author(SiteShape::Tunnels(area, seed), area, 0)
    }

    /// Places a model, one block to a voxel.
    pub fn add_model(&mut self, model: &VoxModel, placement: VoxPlacement) -> Result<()> {
        let [x, z] = placement.at;
        let [east, south] = self.layout.extent();
        let is_on_map = (0.0..=east).contains(&x) && (0.0..=south).contains(&z);
        require!(is_on_map, "a model at X {x}, Z {z} is off the map, which is {east:.0} by {south:.0} m");
        let lift = self.block_at([x, placement.lift, z])?.y - self.block_at([x, 0.0, z])?.y;
        let stamp = Stamp::new(model, placement, self.block_at([x, 0.0, z])?.xz().as_ivec2(), lift.round() as i32);
        let area = stamp.area();
        self.author(SiteShape::Model(stamp), area, MARGIN)
    }

    /// Sets the block that holds a point. Only the chunks that it touches or lights are built again.
    pub fn set_block(&mut self, terrain: &Terrain, point: [f64; 3], block: Block) -> Result<()> {
        self.fill(terrain, point, point, block)
    }

    /// What has been put at a point, as far as that is built: [`Block::TERRAIN`] wherever the terrain is untouched.
    pub fn block(&self, terrain: &Terrain, point: [f64; 3]) -> Block {
        let Ok(at) = self.cell_at(terrain, point) else { return Block::TERRAIN };
        self.volumes().map(|volume| volume.blocks.get(at)).find(|&block| block != Block::TERRAIN).unwrap_or_default()
    }

    /// Sets every block from the one that holds `from` to the one that holds `to`.
    ///
    /// Like bedrock, the ground at the terrain's floor, at the map's edge and round a hole stays where it is dug.
    pub fn fill(&mut self, terrain: &Terrain, from: [f64; 3], to: [f64; 3], block: Block) -> Result<()> {
        let (from, to) = (self.cell_at(terrain, from)?, self.cell_at(terrain, to)?);
        self.fill_span(Span::new(from.min(to), from.max(to) + 1), block)
    }

    pub(crate) fn fill_span(&mut self, span: Span, block: Block) -> Result<()> {
        let limit = IVec3::splat(MAX_LEVEL / 2);
        require!(
            (span.first.cmpge(-limit) & span.first.cmple(limit) & span.size.cmpgt(IVec3::ZERO)).all(),
            "a box of blocks is out of range"
        );
        let count = span.size.as_dvec3().element_product();
        require!(count <= MAX_FILL as f64, "{count} blocks at once is past the limit of {MAX_FILL}");
        let (shape, [first, end]) = (SiteShape::Fill(span, block), [span.first.xz(), span.end().xz()]);
        // The site must also hold the supercells round the box.
        let apron = 2 * self.lattice.blocks;
        let holds =
            |site: &&mut Site| (first - apron).cmpge(site.area[0]).all() && (end + apron).cmple(site.area[1]).all();
        match self.sites.iter_mut().find(holds) {
            Some(site) => site.parts.push(SitePart { shape, area: site.area }),
            None => self.add(shape, [first, end], MARGIN)?,
        }
        self.fills.push((span, block));
        Ok(())
    }

    fn cell_at(&self, terrain: &Terrain, point: [f64; 3]) -> Result<IVec3> {
        let own = terrain.grid_from_host(point) * self.layout.scale() + DVec3::Y * self.layout.height_offset;
        Ok(self.block_at(own.into())?.floor().as_ivec3())
    }

    fn block_at(&self, point: [f64; 3]) -> Result<DVec3> {
        self.layout.validate()?;
        let at = self.lattice.blocks_from_grid(self.layout.grid_from_world(point.into()));
        let most = f64::from(MAX_LEVEL / 2);
        require!(at.abs().cmplt(DVec3::splat(most)).all(), "{point:?} is not within {most} blocks of the origin");
        // A point on a block's face belongs to the block above, however the division rounds.
        Ok(at + 1e-5)
    }

    fn add(&mut self, shape: SiteShape, [first, end]: [IVec2; 2], margin: i32) -> Result<()> {
        let last = self.lattice.blocks_from_grid(at_level(self.layout.last_sample().as_ivec2(), 0).as_dvec3()).xz();
        let is_on_map = end.cmpge(IVec2::ZERO).all() && first.as_dvec2().cmple(last).all();
        require!(is_on_map, "blocks must lie over the map, at least in part");
        // Under samples too far apart for a site to hold whole supercells, blocks can be built but not dug.
        let margin =
            if margin > 0 { margin + (2 * self.lattice.blocks).min(IVec2::splat(MAX_SIDE / 8)) } else { IVec2::ZERO };
        let own =
            [first - margin, end + margin + (CHUNK - 1)].map(|corner| corner.div_euclid(IVec2::splat(CHUNK)) * CHUNK);
        let touches =
            |site: &Site, [first, end]: [IVec2; 2]| site.area[0].cmplt(end).all() && first.cmplt(site.area[1]).all();
        let mut area = own;
        for _ in 0..self.sites.len() {
            area = union(self.sites.iter().filter(|site| touches(site, area)).map(|site| site.area).chain([area]));
        }
        let [width, depth] = (area[1] - area[0]).to_array();
        require!(width.min(depth) > 0, "a block volume needs two corners that differ in X and in Z");
        require!(
            width.max(depth) <= MAX_SIDE,
            "a block volume may be {MAX_SIDE} blocks wide, and with those that it touches this is {width} by {depth}"
        );
        let apart = self.sites.iter().filter(|site| !touches(site, area)).count();
        require!(apart < MAX_VOLUMES, "a terrain may have {MAX_VOLUMES} block volumes that lie apart");
        let merged: Vec<Site> = self.sites.extract_if(.., |site| touches(site, area)).collect();
        self.sites.push(Site::merge(merged, SitePart { shape, area: own }));
        self.given_to = None;
        Ok(())
    }

    /// Starts building what the eye has come near, and hands the terrain what has been built. Call it once a frame,
    /// before preparing any view; a [`Landscape`](crate::Landscape) does that for the caves that it has. It never
    /// blocks.
    ///
    /// It fails once for what could not be built, which is then dropped.
    pub fn update(&mut self, terrain: &mut Terrain, eye: [f64; 3]) -> Result<()> {
        self.want(terrain.map_from_host(eye));
        self.advance(terrain)
    }

    /// Marks the sites that an eye is near, for [`Caves::advance`] to build.
    pub(crate) fn want(&mut self, eye: DVec3) {
        let (eye, spacing) = (eye.xz(), DVec2::from(self.layout.spacing));
        for site in &mut self.sites {
            let [min, max] = site.area.map(|corner| self.lattice.grid_from_blocks(at_level(corner, 0)).xz() * spacing);
            site.want((min - eye).max(eye - max).max(DVec2::ZERO).length());
        }
    }

    pub(crate) fn advance(&mut self, terrain: &mut Terrain) -> Result<()> {
        let shape = |layout: &Layout| (layout.width, layout.height, layout.spacing, layout.height_range);
        require!(shape(&terrain.unedited_layout()) == shape(&self.layout), "the caves were made for another terrain");
        self.follow(terrain);
        let (mut outcome, edits, height_range) = (Ok(()), terrain.edits(), terrain.layout().height_range);
        let ground = || EditedMaker { maker: self.maker.clone(), edits: edits.clone(), height_range };
        // The height range that the edits need is known only once the roots are resident.
        for site in self.sites.iter_mut().filter(|_| edits.is_empty() || terrain.resident_tiles() > 0) {
            match site.update(ground) {
                Ok(false) => {}
                Ok(true) => self.given_to = None,
                Err(error) => (outcome, self.given_to) = (outcome.and(Err(error)), None),
            }
        }
        self.sites.retain(|site| !site.parts.is_empty());
        self.follow(terrain);
        outcome
    }

    /// Drops the volumes whose ground has been edited, which would no longer fit it, and hands the terrain the rest.
    pub(crate) fn follow(&mut self, terrain: &mut Terrain) {
        for asked in terrain.unbuilt.iter().filter(|volume| volume.is_asked.load(Ordering::Relaxed)) {
            self.sites
                .iter_mut()
                .filter(|site| samples_of(site, &self.lattice, 0) == asked.samples)
                .for_each(|site| site.want(0.0));
        }
        let (id, seen) = std::mem::replace(&mut self.followed, (terrain.id, terrain.log.end()));
        let edited = terrain.log.since(if id == terrain.id { seen } else { 0 });
        for site in &mut self.sites {
            // A volume's pins go by the coarse tiles over it, so it reaches as far as a root's cluster does.
            let under = samples_of(site, &self.lattice, 2).grow(CLUSTER_QUADS << (self.layout.levels() - 1));
            if (id != terrain.id && seen > 0) || edited.iter().any(|edited| edited.intersect(under).area() > 0) {
                site.start_over();
                self.given_to = None;
            }
        }
        if self.given_to.replace(terrain.id) != Some(terrain.id) {
            terrain.set_volumes(self.volumes().map(|volume| volume.clone() as Arc<dyn BlockVolume>).collect());
        }
        terrain.set_unbuilt(
            self.sites.iter().filter(|site| !site.is_built()).map(|site| samples_of(site, &self.lattice, 0)),
        );
    }

    /// Whether a volume or an edit is still being built.
    pub fn is_building(&self) -> bool {
        self.sites.iter().any(Site::is_building)
    }

    /// Blocks until all that is near the eye is built. For tools, not for frames. Call it before [`Terrain::wait_for`].
    pub fn wait_for(&mut self, terrain: &mut Terrain, eye: [f64; 3]) -> Result<()> {
        loop {
            self.update(terrain, eye)?;
            if !self.is_building() {
                return Ok(());
            }
            pause();
            terrain.update()?;
        }
    }

    /// Builds the connectivity and boxes of the chunk at a point and drops them, so that a benchmark can time that.
    #[doc(hidden)]
    pub fn rebuild_chunk(&self, point: [f64; 3], with_mesh: bool) -> Result<()> {
        let chunk = chunk_of(self.block_at(point)?.floor().as_ivec3());
        self.volumes().for_each(|volume| volume.rehearse(chunk, with_mesh));
        Ok(())
    }

    pub(crate) fn volumes(&self) -> impl Iterator<Item = &Arc<Volume>> {
        self.sites.iter().filter_map(|site| site.volume.as_ref())
    }

    /// Counts what has been built. It is for reports.
    pub fn info(&self) -> CaveInfo {
        let mut info = CaveInfo::default();
        for volume in self.volumes() {
            let blocks = &volume.blocks;
            let has_ground = |chunk: IVec3| blocks.ground.column(chunk.xz() * CHUNK + CHUNK / 2).top > chunk.y * CHUNK;
            let chunks = volume.span().cells().zip(&blocks.packed);
            info.chunks_loaded += chunks.filter(|(chunk, packed)| packed.is_some() || has_ground(*chunk)).count();
            for chunk in volume.chunks.iter().flatten() {
                info.chunks_with_faces += usize::from(chunk.faces > 0);
                info.faces += chunk.faces as usize;
            }
            info.chunks_rebuilt += volume.rebuilt;
            info.triangles += volume.triangles;
            info.block_bytes += blocks.packed.iter().flatten().map(|packed| packed.bytes()).sum::<usize>();
        }
        info
    }
}

impl std::fmt::Debug for Caves {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Caves").field("sites", &self.sites.len()).finish_non_exhaustive()
    }
}
