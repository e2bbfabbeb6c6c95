// Detour and DetourCrowd, as the peer of `src/detour.rs`.
//
// It reads the number of triangles and of trips, and their points with y up. Then it answers each order
// with a line: `paths` with the milliseconds for all trips, the same without locating their ends, and
// their whole length; `crowd N` with the milliseconds for N frames.

#include <DetourCrowd.h>
#include <DetourNavMeshBuilder.h>
#include <DetourNavMeshQuery.h>
#include <Recast.h>

#include <chrono>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

namespace {

constexpr float RADIUS = 0.3f, HEIGHT = 1.8f, STEP = 0.5f, SLOPE = 45, VOXEL = 0.1f;
constexpr int MOST_POLYGONS = 512;

void require(bool holds, const char* what) {
    if (!holds) {
        std::cerr << "detour: cannot " << what << "\n";
        std::exit(1);
    }
}

template <typename Work> double milliseconds(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

std::vector<float> read_points(int count) {
    std::vector<float> numbers(3 * count);
    for (float& number : numbers) std::cin >> number;
    return numbers;
}

// One tile, since Detour is quickest on that.
dtNavMesh* bake(const std::vector<float>& points) {
    const int corners = points.size() / 3, triangles = corners / 3;
    const int height = std::lround(HEIGHT / VOXEL), step = std::lround(STEP / VOXEL);
    std::vector<int> indexes(corners);
    std::iota(indexes.begin(), indexes.end(), 0);
    std::vector<unsigned char> areas(triangles);
    dtNavMeshCreateParams tile{};
    int columns, rows;
    rcContext context(false);
    rcCalcBounds(points.data(), corners, tile.bmin, tile.bmax);
    rcCalcGridSize(tile.bmin, tile.bmax, VOXEL, &columns, &rows);
    rcMarkWalkableTriangles(&context, SLOPE, points.data(), corners, indexes.data(), triangles, areas.data());

    rcHeightfield& solid = *rcAllocHeightfield();
    require(rcCreateHeightfield(&context, solid, columns, rows, tile.bmin, tile.bmax, VOXEL, VOXEL) &&
                rcRasterizeTriangles(&context, points.data(), areas.data(), triangles, solid, step),
            "rasterise");
    rcFilterLowHangingWalkableObstacles(&context, step, solid);
    rcFilterLedgeSpans(&context, height, step, solid);
    rcFilterWalkableLowHeightSpans(&context, height, solid);
    rcCompactHeightfield& open = *rcAllocCompactHeightfield();
    rcContourSet& contours = *rcAllocContourSet();
    rcPolyMesh& polygons = *rcAllocPolyMesh();
    rcPolyMeshDetail& detail = *rcAllocPolyMeshDetail();
    require(rcBuildCompactHeightfield(&context, height, step, solid, open) &&
                rcErodeWalkableArea(&context, std::lround(RADIUS / VOXEL), open) &&
                rcBuildDistanceField(&context, open) && rcBuildRegions(&context, open, 0, 64, 400) &&
                rcBuildContours(&context, open, 1.3f, 120, contours) &&
                rcBuildPolyMesh(&context, contours, 6, polygons) &&
                rcBuildPolyMeshDetail(&context, polygons, open, 6 * VOXEL, VOXEL, detail),
            "bake");
    std::fill_n(polygons.flags, polygons.npolys, 1);

    tile.verts = polygons.verts, tile.vertCount = polygons.nverts, tile.nvp = polygons.nvp;
    tile.polys = polygons.polys, tile.polyCount = polygons.npolys;
    tile.polyAreas = polygons.areas, tile.polyFlags = polygons.flags;
    tile.detailMeshes = detail.meshes, tile.detailVerts = detail.verts, tile.detailVertsCount = detail.nverts;
    tile.detailTris = detail.tris, tile.detailTriCount = detail.ntris;
    tile.walkableRadius = RADIUS, tile.walkableHeight = HEIGHT, tile.walkableClimb = STEP;
    tile.cs = VOXEL, tile.ch = VOXEL, tile.buildBvTree = true;
    unsigned char* data;
    int size;
    dtNavMesh* mesh = dtAllocNavMesh();
    require(dtCreateNavMeshData(&tile, &data, &size) && dtStatusSucceed(mesh->init(data, size, DT_TILE_FREE_DATA)),
            "make the mesh");
    return mesh;
}

}  // namespace

int main() {
    int triangles, trips;
    std::cin >> triangles >> trips;
    dtNavMesh* mesh = bake(read_points(3 * triangles));
    const std::vector<float> points = read_points(2 * trips);
    dtNavMeshQuery& query = *dtAllocNavMeshQuery();
    require(dtStatusSucceed(query.init(mesh, 4096)), "make the query");

    const dtQueryFilter filter;
    std::vector<dtPolyRef> polygons(2 * trips);
    std::vector<float> ends(points);
    const auto locate = [&] {
        const float reach[3] = {0.5f, 1.0f, 0.5f};
        for (int end = 0; end < 2 * trips; ++end)
            query.findNearestPoly(&points[3 * end], reach, &filter, &polygons[end], &ends[3 * end]);
    };
    double length = 0;
    const auto search = [&] {
        length = 0;
        for (int trip = 0; trip < trips; ++trip) {
            const float *start = &ends[6 * trip], *goal = start + 3;
            dtPolyRef corridor[MOST_POLYGONS];
            float corners[3 * MOST_POLYGONS];
            int passed = 0, count = 0;
            query.findPath(polygons[2 * trip], polygons[2 * trip + 1], start, goal, &filter, corridor, &passed, MOST_POLYGONS);
            if (passed) query.findStraightPath(start, goal, corridor, passed, corners, nullptr, nullptr, &count, MOST_POLYGONS);
            for (const float* at = corners; at + 3 < corners + 3 * count; at += 3)
                length += std::sqrt((at[3] - at[0]) * (at[3] - at[0]) + (at[5] - at[2]) * (at[5] - at[2]));
        }
    };
    locate();

    // The cheapest sampling that its demo offers, and none of the optional care for paths.
    dtCrowd& crowd = *dtAllocCrowd();
    require(crowd.init(trips, RADIUS, mesh), "make the crowd");
    dtObstacleAvoidanceParams sampling = *crowd.getObstacleAvoidanceParams(0);
    sampling.velBias = 0.5f, sampling.adaptiveDivs = 5, sampling.adaptiveRings = 2, sampling.adaptiveDepth = 1;
    crowd.setObstacleAvoidanceParams(0, &sampling);
    dtCrowdAgentParams agent{};
    agent.radius = RADIUS, agent.height = HEIGHT, agent.maxAcceleration = 8, agent.maxSpeed = 1.34f;
    agent.collisionQueryRange = 2 * RADIUS + 1.5f, agent.updateFlags = DT_CROWD_OBSTACLE_AVOIDANCE;
    for (int trip = 0; trip < trips; ++trip)
        crowd.requestMoveTarget(crowd.addAgent(&ends[6 * trip], &agent), polygons[2 * trip + 1], &ends[6 * trip + 3]);

    for (std::string order; std::cin >> order;) {
        if (order == "paths") {
            const double locating = milliseconds(locate), searching = milliseconds(search);
            std::cout << locating + searching << " " << searching << " " << length << std::endl;
        } else {
            int frames;
            std::cin >> frames;
            std::cout << milliseconds([&] { while (frames--) crowd.update(1.0f / 30, nullptr); }) << std::endl;
        }
    }
}
