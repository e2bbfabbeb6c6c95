// What an element of the page can hold.
type Child = Node | string | number | null | undefined | false | Child[];

// The answers of the API, as docs/background/debugger-api.md describes them.

type Point = [number, number];

interface Page<T> { total: number; offset: number; items: T[] }

interface Status {
  frame: number; elapsed: number; entities: number; threads: number; paused: boolean;
  steps_left: number; speed: number | null; frame_ms: number | null; logged: string[];
  rollbacks: number; frames_to_rerun: number;
}

interface TypeName { name: string; path: string; kind: string; marks: ('toggle' | 'tracked' | 'cosmetic')[] }
interface FieldLayout { name: string; type: string; offset: number; size: number; padding_after: number }
interface TypeLayout extends TypeName {
  size: number; align: number; padding: number; fields: FieldLayout[]; numeric: string[];
}

interface ArchetypeBrief { id: number; name: string | null; tags: string[]; entities: number }
interface Archetype extends ArchetypeBrief {
  types: TypeName[]; chunks: number; chunk_bytes: number; entities_per_chunk: number;
  bytes_per_entity: number; fill: number; wasted_bytes: number; variants: number; warning: string | null;
}
interface ArchetypeDetails extends Archetype { toggles: (TypeName & { entities: number })[] }
interface Variant { entities: number; chunks: number; values: string[] }

interface Edge { id: number; reasons: string[]; ambiguous: boolean }
interface Processor {
  id: number; name: string; path: string; phase: string; in_graph: boolean; groups: string[]; grain: string;
  parallel: boolean; fused: boolean; loop: number | null; fusion: string | null; enabled: boolean;
  ms: number | null; entities: number; after: Edge[];
}
interface ProcessorDetails {
  id: number; requirements: { parameter: string; text: string; usage: string }[]; archetypes: Page<ArchetypeBrief>;
}
interface Verdict { id: number; name: string; verdict: 'runs' | 'waits' | 'skips'; reasons: string[] }

interface Span {
  name: string; kind: 'processor' | 'helper' | 'flush'; processor: number | null; loop: number | null; thread: number;
  start_us: number; duration_us: number;
}
interface TimelineFrame { frame: number; rerun: boolean; undone: boolean; start_us: number; duration_us: number; spans: Span[] }
interface Timeline { threads: string[]; frames: TimelineFrame[] }

interface Found { entity: string; archetype: ArchetypeBrief; position: Point | null }
interface Field { name: string; type: string; text: string | null; input: string | null }
interface Part { path: string; input: string | null }
interface TypeValue extends TypeName { text?: string; variant?: string | null; fields?: Field[] }
interface Entity extends Found {
  frame: number; height: number | null; types: TypeValue[];
  relations: { name: string; target: string | null; sources: Page<string> }[];
  notes: { category: string; text: string }[];
  signals: { frame: number; text: string }[];
}

interface PlacesHeader { frame: number; context: number; count: number; unplaced: number; has_heights: boolean; archetypes: ArchetypeBrief[] }
interface Places extends PlacesHeader { handles: Uint32Array; points: Float32Array; values: Float32Array; heights: Float32Array }

interface Shape {
  kind: 'line' | 'arrow' | 'rect' | 'circle' | 'text' | 'note';
  category: string; at: number[]; text?: string; entity?: string; colour?: string; height?: number;
}
interface Category { name: string; per_entity: boolean }
interface Shapes { frame: number; dropped: number; categories: Category[]; shapes: Shape[] }

interface LogSummary {
  first: number | null; last: number | null; events: Page<{ frame: number; entity: string; text: string }>;
}
interface LogEntry { entity: string; height: number | null; trail: Point[]; earlier_trails: Point[][]; values: string[]; events: string[]; shapes: Shape[] }
interface LogMoment { frame: number; entries: LogEntry[] }
