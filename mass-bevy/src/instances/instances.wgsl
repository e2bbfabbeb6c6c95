// Moves each copy of a mesh in a block to its instance, between the last two frames of the simulation.
// It serves the main pass, the prepasses and the shadows. `records.rs` describes the layouts.

#import bevy_pbr::{mesh_functions::get_tag, mesh_view_bindings::view}

#ifdef PREPASS_PIPELINE
#import bevy_pbr::prepass_io::{Vertex, VertexOutput}
#else
#import bevy_pbr::forward_io::{Vertex, VertexOutput}
#endif

struct Record {
    matrix: mat3x4<f32>,
    back: vec3<f32>,
    colour: u32,
    turn: u32,
    clips: u32,
    playing: u32,
    fading: u32,
}

struct Instances {
    count: u32,
    between: f32,
    earlier: f32,
    fade: f32,
    reach: f32,
    records: array<Record>,
}

struct Baked {
    position: vec3<f32>,
    normal: u32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<storage, read> instances: Instances;
@group(#{MATERIAL_BIND_GROUP}) @binding(101) var<storage, read> frames: array<Baked>;
@group(#{MATERIAL_BIND_GROUP}) @binding(102) var<uniform> part: vec4<u32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(103) var<uniform> clips: array<vec4<u32>, 128>;

// A vertex at a moment of a clip: its position and its normal, as columns.
fn in_clip(vertex: u32, clip: u32, phases: u32, between: f32) -> mat2x3<f32> {
    let pair = clips[clip / 2u];
    let span = select(pair.xy, pair.zw, clip % 2u == 1u);
    let given = unpack2x16unorm(phases);
    let phase = given.x - given.y * (1.0 - between);
    let moment = select(phase, fract(phase), phase < 0.0) * f32(span.y);
    let step = min(u32(moment), span.y - 1u);
    let first = frames[(span.x + step) * part.x + vertex];
    let second = frames[(span.x + step + 1u) * part.x + vertex];
    let share = moment - f32(step);
    let normal = mix(unpack4x8snorm(first.normal), unpack4x8snorm(second.normal), share);
    return mat2x3(mix(first.position, second.position, share), normal.xyz);
}

fn y_up(vector: vec3<f32>) -> vec3<f32> {
    return vec3(vector.x, vector.z, -vector.y);
}

// From a model, which faces -z with y up, to the axes of a mesh in Mass: ahead, left and up.
fn ahead_left_up(vector: vec3<f32>) -> vec3<f32> {
    return vec3(-vector.z, -vector.x, vector.y);
}

fn origin(record: Record, between: f32) -> vec3<f32> {
    return y_up(vec4(0.0, 0.0, 0.0, 1.0) * record.matrix + record.back * (1.0 - between));
}

// A vertex in Bevy's world: its position and its normal, as columns.
fn placed(vertex: u32, record: Record, between: f32) -> mat2x3<f32> {
    var own = in_clip(vertex, record.clips & 255u, record.playing, between);
    let weight = min(unpack2x16unorm(record.clips).y - instances.fade * between, 1.0);
    if weight > 0.0 {
        own = own * (1.0 - weight) + in_clip(vertex, (record.clips >> 8u) & 255u, record.fading, between) * weight;
    }
    let turn = normalize(mix(unpack2x16snorm(record.turn), vec2(1.0, 0.0), between) + vec2(1e-6, 0.0));
    let turning = mat3x3(vec3(turn, 0.0), vec3(-turn.y, turn.x, 0.0), vec3(0.0, 0.0, 1.0));
    let axes = turning * transpose(mat3x3(record.matrix[0].xyz, record.matrix[1].xyz, record.matrix[2].xyz));
    let squares = vec3(dot(axes[0], axes[0]), dot(axes[1], axes[1]), dot(axes[2], axes[2]));
    let normal = normalize(y_up(axes * (ahead_left_up(own[1]) / squares)));
    return mat2x3(origin(record, between) + y_up(axes * ahead_left_up(own[0])), normal);
}

// Whether all of the instance is beside the view. Most are, for the shadows near the camera.
fn is_outside(record: Record) -> bool {
    let rows = record.matrix;
    let scales = rows[0].xyz * rows[0].xyz + rows[1].xyz * rows[1].xyz + rows[2].xyz * rows[2].xyz;
    let reach = instances.reach * sqrt(max(scales.x, max(scales.y, scales.z)));
    let lens = view.clip_from_view;
    let margin = reach * (abs(vec2(lens[0].x, lens[1].y)) + abs(lens[2].xy) + abs(lens[2].w));
    let centre = view.clip_from_world * vec4(origin(record, instances.between), 1.0);
    return any(abs(centre.xy) > centre.w + margin);
}

@vertex
fn vertex(in: Vertex) -> VertexOutput {
    var out: VertexOutput;
    // A copy that is not needed shrinks to a point outside the view.
    out.position = vec4(2.0, 2.0, 0.0, 1.0);
    let instance = get_tag(in.instance_index) * part.y + u32(in.position.y);
    if instance >= instances.count {
        return out;
    }
    let record = instances.records[instance];
    if is_outside(record) {
        return out;
    }

    let now = placed(u32(in.position.x), record, instances.between);
    out.world_position = vec4(now[0], 1.0);
    out.position = view.clip_from_world * out.world_position;
    let tint = vec3<f32>((vec3(record.colour) >> vec3(0u, 10u, 20u)) & vec3(1023u)) / 1023.0;
    out.color = in.color * vec4(select(vec3(1.0), tint, part.z == 1u), 1.0);
#ifdef VERTEX_UVS_A
    out.uv = in.uv;
#endif
#ifdef VERTEX_UVS_B
    out.uv_b = in.uv_b;
#endif
#ifdef VERTEX_OUTPUT_INSTANCE_INDEX
    out.instance_index = in.instance_index;
#endif

#ifdef PREPASS_PIPELINE
#ifdef NORMAL_PREPASS_OR_DEFERRED_PREPASS
    out.world_normal = now[1];
#endif
#ifdef MOTION_VECTOR_PREPASS
    out.previous_world_position = vec4(placed(u32(in.position.x), record, instances.earlier)[0], 1.0);
#endif
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    out.unclipped_depth = out.position.z;
    out.position.z = min(out.position.z, 1.0);
#endif
#else
    out.world_normal = now[1];
#endif
    return out;
}
