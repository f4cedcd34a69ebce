// Written by "npm run generate". Do not edit.

export interface paths {
    "/v1/pipelines": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the pipelines */
        get: operations["listPipelines"];
        put?: never;
        /** Validate and store a spec */
        post: operations["createPipeline"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pipelines/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The spec, state, inputs and plan */
        get: operations["getPipeline"];
        /**
         * Create or replace a pipeline, and build it
         * @description Calls under way finish on the old version; streams go on with the new one.
         */
        put: operations["putPipeline"];
        post?: never;
        /** Close its streams and free all that it held */
        delete: operations["destroyPipeline"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pipelines/{name}/revisions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The revisions that are kept, the newest first */
        get: operations["listRevisions"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pipelines/{name}/revisions/{revision}/promote": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Build a revision and make it the current one, for a roll-out or a rollback */
        post: operations["promoteRevision"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pipelines/{name}/build": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Ready its device; idempotent */
        post: operations["buildPipeline"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pipelines/{name}/index": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Count the readers' files and the samples of an epoch
         * @description It answers when all are counted. The stats show the progress.
         */
        post: operations["indexPipeline"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pipelines/{name}/stamps": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Tell whether the readers' files have been rewritten
         * @description A stamp changes with a file's size, modification time or ETag. A short page is the last.
         */
        post: operations["stampFiles"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pipelines/{name}/stats": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Time and queue depth by stage, and the bottleneck */
        get: operations["getStats"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/lists/{hash}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Whether this server has an uploaded list */
        get: operations["getList"];
        /**
         * Upload a list of files that is too long for a spec
         * @description Each line is ["name"] or ["name", label]. A reader takes "list:HASH" as its only name.
         */
        put: operations["putList"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pipelines/{name}/run": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * One batch out
         * @description With a body, runs on those inputs; without, on the oldest batch fed to each input, or on the next of the readers. `p.NAME` in the query sets a parameter.
         */
        post: operations["run"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pipelines/{name}/inputs/{input}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Add one batch to an input's bounded queue */
        post: operations["feed"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pipelines/{name}/preview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Every node's outputs for one sample
         * @description It takes a body as `run` does, or none with readers. Stats, fed batches and streams stay as they are.
         */
        post: operations["previewPipeline"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pipelines/{name}/stream": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * A WebSocket: each frame sent gets one answer, in order; or a reader's batches come as credit is given; or live media becomes batches
         * @description An answer is a frame, or a text message {"type": "error", id?, code, detail}.
         */
        get: operations["stream"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/memory": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Memory by pool and owner */
        get: operations["getMemory"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/memory/history": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Memory by pool and pipeline over time */
        get: operations["getMemoryHistory"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/memory/release": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Return unused pool memory, JavaScript garbage and free heap to the system */
        post: operations["releaseMemory"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/leaks": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Blocks that outlived their owner, and trends in memory */
        get: operations["getLeaks"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/readyz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Readiness, and the hardware */
        get: operations["getReadiness"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/operators": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The operators and their arguments */
        get: operations["listOperators"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        Problem: {
            title: string;
            status: number;
            /** @enum {string} */
            code: "bad_request" | "malformed_json" | "unauthorized" | "forbidden" | "shared_memory_off" | "not_found" | "pipeline_not_found" | "revision_not_found" | "region_not_found" | "list_not_found" | "input_not_found" | "not_acceptable" | "request_timeout" | "pipeline_exists" | "region_exists" | "nothing_fed" | "nothing_to_read" | "checkpoint_mismatch" | "files_changed" | "pipeline_closed" | "cancelled" | "precondition_failed" | "too_large" | "invalid_spec" | "no_gpu" | "invalid_parameter" | "malformed_frame" | "invalid_input" | "invalid_message" | "invalid_checkpoint" | "invalid_media" | "source_refused" | "bad_samples" | "ragged_output" | "upgrade_required" | "queue_full" | "out_of_memory" | "overloaded" | "too_many_pipelines" | "headers_too_large" | "internal" | "shutting_down" | "too_many_connections" | "unhealthy" | "store_unavailable" | "storage_failed" | "source_unreachable" | "deadline_exceeded" | "store_failed";
            /** @description The cause and the remedy */
            detail: string;
            /** @description A JSON pointer to the fault in a spec */
            pointer?: string;
            node?: string;
            argument?: string;
            /** @description The nearest valid name */
            suggestion?: string;
            errors?: {
                index: number;
                key?: string;
                code: string;
                detail: string;
            }[];
            /** @description After a reader's batch that failed */
            checkpoint?: string;
            /** @description All the samples of that batch, none of which was given */
            lost_keys?: string[];
        };
        /** @description Counted since the pipeline was last created or replaced */
        Stats: {
            /** @description Requests, and batches of readers or live media, that have ended */
            calls: number;
            /** @description At any step, also before they reached the engine */
            failed_calls: number;
            samples: number;
            /** @description With those that readers could not read */
            failed_samples: number;
            /** @description Of a call, or of a sample that was skipped */
            last_failure?: {
                code: string;
                detail: string;
                seconds_ago: number;
                /** @description Whether the latest call failed. One that its client left does not count */
                is_last_call: boolean;
                /** @description Whether a batch has run without a bad sample since then */
                has_recovered: boolean;
            };
            launches: number;
            streams: number;
            seconds: {
                /** @description Wall time with a call under way */
                busy: number;
                /** @description Wall time with none */
                idle: number;
                /** @description Waiting for a thread, summed over calls */
                waiting: number;
                /** @description Working out shapes, summed over calls */
                planning: number;
            };
            /** @description Calls by their time in the engine, waiting included, and a reader's batches with their wait for samples: the buckets that have any, four to an octave */
            latency: {
                up_to_seconds: number;
                calls: number;
            }[];
            /** @description The first step of the readers has `reader.seconds.loading` */
            stages: {
                nodes: string[];
                /** @description An operator's name, upload or download */
                op: string;
                /** @enum {string} */
                device: "cpu" | "gpu";
                seconds: number;
            }[];
            queues: {
                fed: {
                    input: string;
                    batches: number;
                    bytes: number;
                }[];
                engine: {
                    calls: number;
                    bytes: number;
                };
                /** @description Ready, and waiting for the clients of streams to read */
                unsent_answers: number;
            };
            /** @description For a pipeline with readers */
            reader?: {
                bytes: {
                    /** @description Fetched from local storage, with what the kernel read ahead */
                    storage: number;
                    /** @description Served from memory by the kernel */
                    page_cache: number;
                    remote: number;
                };
                /** @description Samples and files that could not be read */
                failures: number;
                /** @description Reads and listings that were tried again, because a store or a mount failed */
                retries: number;
                /** @description Still to be counted or checked, while that is under way */
                files_to_index: number;
                /** @description Of video, with those that only others depend on */
                decoded_frames: {
                    gpu: number;
                    cpu: number;
                };
                queues: {
                    /** @description Read, and waiting for the engine */
                    loaded_batches: number;
                    loaded_bytes: number;
                    /** @description Finished, and waiting for credit */
                    ready_batches: number;
                };
                seconds: {
                    /** @description With credit given and no batch ready, summed over streams */
                    consumer_waited: number;
                    /** @description With every batch ready and no room for another, summed over streams */
                    producer_blocked: number;
                    /** @description Wall time in which the readers were listing, reading or decoding */
                    loading: number;
                    /** @description Waiting for samples, summed over batches */
                    reading: number;
                    /** @description In the engine, summed over batches */
                    computing: number;
                };
            };
            /** @description For a pipeline with a live input */
            live?: {
                /** @description Of media, from clients and sources */
                bytes: number;
                /** @description Of video */
                decoded_frames: {
                    gpu: number;
                    cpu: number;
                };
                /** @description Samples that made way for newer ones */
                dropped: number;
                /** @description Frames that were damaged, came before a key frame, or were passed over to catch up */
                skipped: number;
                reconnects: number;
                /** @description Sources that are being tried again just now */
                sources_away: number;
            };
            /** @description How busy each is just now, from 0 to 1, with all its processes */
            gpus: {
                index: number;
                compute: number;
                decoders: number;
            }[];
            /** @enum {string} */
            bottleneck: "none" | "producer" | "engine" | "consumer" | "failures";
            /** @description The bottleneck in words, and what to try */
            advice: string;
        };
        Preview: {
            /** @description Where a reader's sample came from */
            key?: string;
            /** @description The samples in the readers' epoch, if this one is the last */
            samples?: number;
            /** @description Each comes after the nodes that it reads */
            nodes: {
                id: string;
                /** @description Empty if the node did not run */
                outputs: {
                    /** @enum {string} */
                    dtype: "bool" | "uint8" | "int8" | "uint16" | "int16" | "uint32" | "int32" | "uint64" | "int64" | "float16" | "bfloat16" | "float32" | "float64";
                    shape: number[];
                    layout: string;
                    /** @description Of the finite values, if there are any */
                    range?: {
                        min: number;
                        max: number;
                        /** @description From 2^26 evenly spaced values, where there are more */
                        estimated: boolean;
                    };
                    /** @description NaNs and infinities among the values that were looked at */
                    non_finite: number;
                    /** @description The first 64, flat. What a JSON number cannot hold comes as text */
                    values: (number | string)[];
                    /** @description Every finite row of a table that may be boxes or points: floats in 4 or 2 columns, and up to 4,096 rows */
                    rows?: number[][];
                    /** @description One for an image, and up to 8 for a sequence */
                    pictures: {
                        /** @description Its place along a sequence's or volume's first axis */
                        frame?: number;
                        /** @description Base64. Types other than uint8 are stretched over the range */
                        png: string;
                    }[];
                }[];
                error?: {
                    code: string;
                    detail: string;
                };
                /** @description The earlier node whose failure kept this one from running */
                blocked_by?: string;
            }[];
        };
        Operator: {
            name: string;
            doc: string;
            devices: ("cpu" | "gpu")[];
            min_inputs: number;
            max_inputs: number;
            outputs: number;
            /** @description The argument that has an item for each output */
            outputs_from?: string;
            args: {
                name: string;
                doc: string;
                /** @enum {string} */
                type: "bool" | "int" | "float" | "string" | "enum" | "object";
                /** @description Takes a list of its type; a lone value stands for a list of one */
                list: boolean;
                required: boolean;
                /** @description May be given as {"from": "id"} */
                per_sample: boolean;
                /** @enum {string} */
                support: "supported" | "ignored" | "refused";
                values?: {
                    name: string;
                    aliases: string[];
                }[];
                default?: boolean | number | string | number[];
                minimum?: number;
                maximum?: number;
            }[];
        };
        Spec: {
            name: string;
            description?: string;
            /** @description To filter the list of pipelines by. They bear on no result */
            labels?: {
                [key: string]: string;
            };
            /** @description The pipeline is deleted once no replica has used it for so long */
            ttl_seconds?: number;
            /** @description The largest batch */
            batch_size: number;
            /** @default auto */
            device?: string;
            /** @description Without one, or with -1, a seed is fixed when the spec is stored */
            seed?: number;
            /** @description The most CPU threads that work on this pipeline at once */
            num_threads?: number;
            /** @description With readers, the batches that wait at each stage; 2 by default */
            prefetch_queue_depth?: number;
            /**
             * @default fail
             * @enum {string}
             */
            on_error?: "fail" | "skip";
            /**
             * @description Whose pixels and rounding to follow, in each operator that has an argument of this name
             * @default dali
             * @enum {string}
             */
            compat?: "dali" | "torchvision" | "transformers" | "torch" | "opencv";
            /** @description Values that each call may set. An argument or an input takes one as {"parameter": "name"} */
            parameters?: {
                [key: string]: {
                    default: number | boolean | number[];
                    minimum?: number;
                    maximum?: number;
                    description?: string;
                };
            };
            nodes: {
                id: string;
                op: string;
                /** @description Each is "id", "id:1", a bare number, {"value": …, "dtype": …} or {"parameter": "name"} */
                inputs?: unknown[];
                args?: {
                    [key: string]: unknown;
                };
                /** @description Overrides the planner's choice; mixed means gpu */
                device?: string;
                /** @description Nodes with the same name here draw the same random numbers for a sample */
                draws?: string;
            }[];
            outputs: {
                name: string;
                from: string;
                ragged?: boolean | (0 | 1);
                /** @description Joins the samples along their first axis, and adds the output NAME.counts */
                concat?: boolean | (0 | 1);
            }[];
        };
        /** @description The spec, with revision, state, inputs and plan added. PUT takes it back as it is. */
        Pipeline: {
            name: string;
            description?: string;
            /** @description To filter the list of pipelines by. They bear on no result */
            labels?: {
                [key: string]: string;
            };
            /** @description The pipeline is deleted once no replica has used it for so long */
            ttl_seconds?: number;
            /** @description The largest batch */
            batch_size: number;
            /** @default auto */
            device: string;
            /** @description Without one, or with -1, a seed is fixed when the spec is stored */
            seed?: number;
            /** @description The most CPU threads that work on this pipeline at once */
            num_threads?: number;
            /** @description With readers, the batches that wait at each stage; 2 by default */
            prefetch_queue_depth?: number;
            /**
             * @default fail
             * @enum {string}
             */
            on_error: "fail" | "skip";
            /**
             * @description Whose pixels and rounding to follow, in each operator that has an argument of this name
             * @default dali
             * @enum {string}
             */
            compat: "dali" | "torchvision" | "transformers" | "torch" | "opencv";
            /** @description Values that each call may set. An argument or an input takes one as {"parameter": "name"} */
            parameters?: {
                [key: string]: {
                    default: number | boolean | number[];
                    minimum?: number;
                    maximum?: number;
                    description?: string;
                };
            };
            nodes: {
                id: string;
                op: string;
                /** @description Each is "id", "id:1", a bare number, {"value": …, "dtype": …} or {"parameter": "name"} */
                inputs?: unknown[];
                args?: {
                    [key: string]: unknown;
                };
                /** @description Overrides the planner's choice; mixed means gpu */
                device?: string;
                /** @description Nodes with the same name here draw the same random numbers for a sample */
                draws?: string;
            }[];
            outputs: {
                name: string;
                from: string;
                ragged?: boolean | (0 | 1);
                /** @description Joins the samples along their first axis, and adds the output NAME.counts */
                concat?: boolean | (0 | 1);
            }[];
            /** @description A hash of the stored spec */
            revision: string;
            /** @enum {string} */
            state: "created" | "ready";
            inputs: {
                name: string;
                /** @enum {string} */
                dtype?: "bool" | "uint8" | "int8" | "uint16" | "int16" | "uint32" | "int32" | "uint64" | "int64" | "float16" | "bfloat16" | "float32" | "float64";
                ndim?: number;
                layout?: string;
            }[];
            plan: {
                device: string;
                /** @description In the order of execution */
                steps: {
                    nodes: string[];
                    /** @description An operator's name, upload or download */
                    op: string;
                    /** @enum {string} */
                    device: "cpu" | "gpu";
                }[];
                outputs: {
                    name: string;
                    ragged: boolean;
                    concat?: boolean;
                    /** @enum {string} */
                    dtype?: "bool" | "uint8" | "int8" | "uint16" | "int16" | "uint32" | "int32" | "uint64" | "int64" | "float16" | "bfloat16" | "float32" | "float64";
                }[];
            };
            /** @description What the readers found, once it is built. The list leaves it out */
            dataset?: {
                files: number;
                /** @description Over all shards, once they are counted. A file that cannot be read counts as one */
                samples?: number;
                /** @description A hash of the files' names and labels */
                listing: string;
                /** @description The name of each label */
                classes?: string[];
                /** @description What the readers left out. Files without a sample are known once the samples are counted */
                passed_over: {
                    reason: string;
                    count: number;
                    examples: string[];
                }[];
            };
        };
    };
    responses: {
        /** @description An error */
        Problem: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/problem+json": components["schemas"]["Problem"];
            };
        };
    };
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    listPipelines: {
        parameters: {
            query?: {
                /** @description Only those with KEY=VALUE, or with KEY. It may be repeated */
                label?: string | string[];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        pipelines: components["schemas"]["Pipeline"][];
                        /** @description Stored specs that this server cannot load, if there are any */
                        unloaded?: {
                            name: string;
                            reason: string;
                        }[];
                    };
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    createPipeline: {
        parameters: {
            query?: {
                /** @description Of an imported pipeline: its name, where the URL's path has none */
                name?: string;
                /** @description Of an imported pipeline: the largest batch */
                batch_size?: number;
                /** @description Of an imported pipeline: the most CPU threads that work on it at once */
                num_threads?: number;
                /** @description Of a Hugging Face config that names no class: the class, such as ViT */
                processor?: string;
                /** @description Of a Hugging Face config: which of the model's processors */
                modality?: "image" | "video" | "audio";
                /** @description Of a Hugging Face config: encoded files, the default, or decoded arrays */
                takes?: "files" | "arrays";
                /** @description Of a Hugging Face config: whose pixels; torchvision by default */
                backend?: "torchvision" | "pil";
                /** @description Of a Hugging Face config: whether the torchvision backend has Lanczos, as from torchvision 0.27 on */
                lanczos?: "true" | "false";
                /** @description Of a Hugging Face config: the type of the pixels or features. uint8 is neither rescaled nor normalized */
                dtype?: "float32" | "float16" | "bfloat16" | "uint8";
                /** @description Of an imported pipeline: auto, cpu, gpu or gpu:N */
                device?: string;
                /** @description Of an imported pipeline: NAME:DTYPE:NDIM for inputs, separated by commas */
                inputs?: string;
                /** @description Of an imported pipeline: a name for each output, separated by commas */
                outputs?: string;
                /** @description Of an imported pipeline: the outputs that are ragged, or * for all */
                ragged?: string;
                /** @description Of an imported pipeline: the outputs whose samples are joined, or * for all */
                concat?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Spec"] | (unknown | unknown | unknown);
                "application/x-dali": unknown;
            };
        };
        responses: {
            /** @description Default Response */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Pipeline"];
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    getPipeline: {
        parameters: {
            query?: {
                /** @description Takes this revision in place of the current one, as NAME@REVISION does */
                revision?: string;
            };
            header?: never;
            path: {
                /** @description The pipeline's name */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Pipeline"];
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    putPipeline: {
        parameters: {
            query?: {
                /** @description Of an imported pipeline: its name, where the URL's path has none */
                name?: string;
                /** @description Of an imported pipeline: the largest batch */
                batch_size?: number;
                /** @description Of an imported pipeline: the most CPU threads that work on it at once */
                num_threads?: number;
                /** @description Of a Hugging Face config that names no class: the class, such as ViT */
                processor?: string;
                /** @description Of a Hugging Face config: which of the model's processors */
                modality?: "image" | "video" | "audio";
                /** @description Of a Hugging Face config: encoded files, the default, or decoded arrays */
                takes?: "files" | "arrays";
                /** @description Of a Hugging Face config: whose pixels; torchvision by default */
                backend?: "torchvision" | "pil";
                /** @description Of a Hugging Face config: whether the torchvision backend has Lanczos, as from torchvision 0.27 on */
                lanczos?: "true" | "false";
                /** @description Of a Hugging Face config: the type of the pixels or features. uint8 is neither rescaled nor normalized */
                dtype?: "float32" | "float16" | "bfloat16" | "uint8";
                /** @description Of an imported pipeline: auto, cpu, gpu or gpu:N */
                device?: string;
                /** @description Of an imported pipeline: NAME:DTYPE:NDIM for inputs, separated by commas */
                inputs?: string;
                /** @description Of an imported pipeline: a name for each output, separated by commas */
                outputs?: string;
                /** @description Of an imported pipeline: the outputs that are ragged, or * for all */
                ragged?: string;
                /** @description Of an imported pipeline: the outputs whose samples are joined, or * for all */
                concat?: string;
                /** @description The same answer, with nothing stored */
                dry_run?: string;
                /** @description With false, it stores a revision and leaves the current one */
                promote?: string;
                /** @description With false, a dry run does not look at the readers' files */
                list_files?: string;
            };
            header?: {
                /** @description Only if the stored spec has one of these ETags, or with * if it exists */
                "if-match"?: string;
                /** @description With *, only if there is no such pipeline */
                "if-none-match"?: string;
            };
            path: {
                /** @description The pipeline's name */
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Spec"] | (unknown | unknown | unknown);
                "application/x-dali": unknown;
            };
        };
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Pipeline"];
                };
            };
            /** @description Default Response */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Pipeline"];
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    destroyPipeline: {
        parameters: {
            query?: never;
            header?: {
                /** @description Only if the stored spec has one of these ETags, or with * if it exists */
                "if-match"?: string;
                /** @description With *, only if there is no such pipeline */
                "if-none-match"?: string;
            };
            path: {
                /** @description The pipeline's name */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Destroyed */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            default: components["responses"]["Problem"];
        };
    };
    listRevisions: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The pipeline's name */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        revisions: {
                            revision: string;
                            /** Format: date-time */
                            created: string;
                            current: boolean;
                        }[];
                    };
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    promoteRevision: {
        parameters: {
            query?: never;
            header?: {
                /** @description Only if the stored spec has one of these ETags, or with * if it exists */
                "if-match"?: string;
                /** @description With *, only if there is no such pipeline */
                "if-none-match"?: string;
            };
            path: {
                /** @description The pipeline's name */
                name: string;
                revision: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Pipeline"];
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    buildPipeline: {
        parameters: {
            query?: {
                /** @description Takes this revision in place of the current one, as NAME@REVISION does */
                revision?: string;
            };
            header?: never;
            path: {
                /** @description The pipeline's name */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Pipeline"];
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    indexPipeline: {
        parameters: {
            query?: {
                /** @description With readers: this stream's part of each epoch; by default the reader's */
                shard_id?: number;
                /** @description With readers: the number of parts; by default the reader's */
                num_shards?: number;
                /** @description With readers: even gives every shard as many batches, and drop and fill as many full ones */
                last_batch?: "partial" | "drop" | "fill" | "even";
                /** @description With readers: the epoch to begin with; 0 by default */
                first_epoch?: number;
                /** @description With readers: keep to the list of files that a frame's listing names */
                listing?: string;
                /** @description With readers: 1 for a job that began with checkpoints of format 1 */
                order_version?: number;
                /** @description With readers: divide what these left of the first epoch. Each is NUM_SHARDS:BATCHES:BATCH_SIZE:LAST_BATCH:SEEDS */
                earlier_ranks?: string;
                /** @description Takes this revision in place of the current one, as NAME@REVISION does */
                revision?: string;
            };
            header?: never;
            path: {
                /** @description The pipeline's name */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        files: number;
                        /** @description Over all shards, once they are counted. A file that cannot be read counts as one */
                        samples: number;
                        /** @description A hash of the files' names and labels */
                        listing: string;
                        /** @description The name of each label */
                        classes?: string[];
                        /** @description What the readers left out. Files without a sample are known once the samples are counted */
                        passed_over: {
                            reason: string;
                            count: number;
                            examples: string[];
                        }[];
                        /** @description In the first epoch of a stream with this query */
                        batches: number;
                    };
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    stampFiles: {
        parameters: {
            query?: {
                /** @description With readers: this stream's part of each epoch; by default the reader's */
                shard_id?: number;
                /** @description With readers: the number of parts; by default the reader's */
                num_shards?: number;
                /** @description With readers: even gives every shard as many batches, and drop and fill as many full ones */
                last_batch?: "partial" | "drop" | "fill" | "even";
                /** @description With readers: the epoch to begin with; 0 by default */
                first_epoch?: number;
                /** @description With readers: keep to the list of files that a frame's listing names */
                listing?: string;
                /** @description With readers: 1 for a job that began with checkpoints of format 1 */
                order_version?: number;
                /** @description Takes this revision in place of the current one, as NAME@REVISION does */
                revision?: string;
                /** @description The position at which the page starts */
                first?: number;
                /** @description The size of the page */
                count?: number;
            };
            header?: never;
            path: {
                /** @description The pipeline's name */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        /** @description True for the samples of a stream with this query, in its order; false for all shard files */
                        by_sample: boolean;
                        stamps: {
                            name: string;
                            stamp: string;
                        }[];
                    };
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    getStats: {
        parameters: {
            query?: {
                /** @description Takes this revision in place of the current one, as NAME@REVISION does */
                revision?: string;
            };
            header?: never;
            path: {
                /** @description The pipeline's name */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Stats"];
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    getList: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The list's SHA-256 */
                hash: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        bytes: number;
                    };
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    putList: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The list's SHA-256 */
                hash: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/jsonl": unknown;
            };
        };
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        bytes: number;
                    };
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    run: {
        parameters: {
            query?: {
                /** @description With readers: this stream's part of each epoch; by default the reader's */
                shard_id?: number;
                /** @description With readers: the number of parts; by default the reader's */
                num_shards?: number;
                /** @description With readers: even gives every shard as many batches, and drop and fill as many full ones */
                last_batch?: "partial" | "drop" | "fill" | "even";
                /** @description With readers: go on after the batch that carried this */
                checkpoint?: string;
                /** @description Takes this revision in place of the current one, as NAME@REVISION does */
                revision?: string;
                /** @description Echoed in the answer, in place of the frame's */
                id?: string;
                /** @description Makes random results repeatable, in place of the frame's */
                seed?: string;
                /** @description For .npy and PNG: which output */
                output?: string;
                /** @description For PNG: which sample */
                sample?: number;
            };
            header?: never;
            path: {
                /** @description The pipeline's name */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/x-safetensors": unknown;
                "multipart/form-data": unknown;
                "application/x-npy": unknown;
                "application/octet-stream": unknown;
            };
        };
        responses: {
            /** @description The batch */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/x-safetensors": unknown;
                    "application/json": unknown;
                    "application/x-npy": unknown;
                    "image/png": unknown;
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    feed: {
        parameters: {
            query?: {
                /** @description Takes this revision in place of the current one, as NAME@REVISION does */
                revision?: string;
            };
            header?: never;
            path: {
                /** @description The pipeline's name */
                name: string;
                /** @description The id of an external_source node */
                input: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/x-safetensors": unknown;
                "multipart/form-data": unknown;
                "application/x-npy": unknown;
                "application/octet-stream": unknown;
            };
        };
        responses: {
            /** @description The depth of the queue */
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        input: string;
                        batches: number;
                        bytes: number;
                    };
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    previewPipeline: {
        parameters: {
            query?: {
                /** @description Takes this revision in place of the current one, as NAME@REVISION does */
                revision?: string;
                /** @description Makes random results repeatable */
                seed?: string;
                /** @description Which sample of the body, or of the readers' first epoch */
                sample?: number;
            };
            header?: never;
            path: {
                /** @description The pipeline's name */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/x-safetensors": unknown;
                "multipart/form-data": unknown;
                "application/x-npy": unknown;
                "application/octet-stream": unknown;
            };
        };
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Preview"];
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    stream: {
        parameters: {
            query?: {
                /** @description With readers: this stream's part of each epoch; by default the reader's */
                shard_id?: number;
                /** @description With readers: the number of parts; by default the reader's */
                num_shards?: number;
                /** @description With readers: even gives every shard as many batches, and drop and fill as many full ones */
                last_batch?: "partial" | "drop" | "fill" | "even";
                /** @description With readers: the epoch to begin with; 0 by default */
                first_epoch?: number;
                /** @description With readers: keep to the list of files that a frame's listing names */
                listing?: string;
                /** @description With readers: 1 for a job that began with checkpoints of format 1 */
                order_version?: number;
                /** @description With readers: divide what these left of the first epoch. Each is NUM_SHARDS:BATCHES:BATCH_SIZE:LAST_BATCH:SEEDS */
                earlier_ranks?: string;
                /** @description With readers: go on after the batch that carried this */
                checkpoint?: string;
                /** @description With readers: 1 by default, and 0 for no end */
                epochs?: number;
                /** @description With readers: the batches of the first epoch to pass over */
                first_batch?: number;
                /** @description With readers: refuse shard files that no longer have the counts that a frame's counts names */
                counts?: number;
                /** @description With readers: also give outputs of text as strings and numbers, in values */
                text?: string;
                /** @description Takes this revision in place of the current one, as NAME@REVISION does */
                revision?: string;
                /** @description The UUID of the GPU to run on */
                device?: string;
                /** @description With a live input: an RTSP or HTTP URL under a data root, to fetch it from */
                source?: string;
                /** @description With a live input: wait holds the sender back, and drop keeps the newest, as with a source by default */
                late?: "wait" | "drop";
                /** @description With readers: a random key for side sockets to join by */
                join_key?: string;
                /** @description Join the stream that has join_key, under this number */
                side?: number;
            };
            header?: never;
            path: {
                /** @description The pipeline's name */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The connection is now a stream */
            101: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            default: components["responses"]["Problem"];
        };
    };
    getMemory: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        process: {
                            rss_bytes: number;
                            /** @description The cgroup's limit, or the machine's memory */
                            limit_bytes: number;
                            /** @description What the host and pinned pools may hold together */
                            host_budget_bytes: number;
                            native_heap_used_bytes: number;
                            native_heap_free_bytes: number;
                            js_heap_used_bytes: number;
                            js_heap_total_bytes: number;
                        };
                        pools: {
                            /** @enum {string} */
                            kind: "host" | "pinned" | "device";
                            gpu?: number;
                            /** @description In use */
                            live_bytes: number;
                            /** @description Free, and kept for the next call */
                            cached_bytes: number;
                            peak_bytes: number;
                            limit_bytes: number;
                        }[];
                        owners: {
                            pipeline: string;
                            /** @description Empty for memory that no operator asked for */
                            node: string;
                            operator: string;
                            purpose: string;
                            /** @enum {string} */
                            kind: "host" | "pinned" | "device";
                            blocks: number;
                            bytes: number;
                        }[];
                        /** @description The most that each pipeline has held at once, in the last one to two minutes */
                        recent_peaks: {
                            pipeline: string;
                            bytes: number;
                        }[];
                        /** @description As the driver reports it, other processes included */
                        gpus: {
                            index: number;
                            used_bytes: number;
                            total_bytes: number;
                        }[];
                        /** @description Calls settled since the process began */
                        iterations: number;
                        active_calls: number;
                    };
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    getMemoryHistory: {
        parameters: {
            query?: {
                /** @description How far back, up to a day */
                seconds?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Each list has the highest reading of each step, up to 300 of them, and ends with the present step */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        step_seconds: number;
                        process: {
                            rss_bytes: number[];
                            native_heap_used_bytes: number[];
                            js_heap_used_bytes: number[];
                        };
                        pools: {
                            /** @enum {string} */
                            kind: "host" | "pinned" | "device";
                            gpu?: number;
                            live_bytes: number[];
                            cached_bytes: number[];
                        }[];
                        /** @description The high-water mark of live bytes, for up to 12 pipelines */
                        owners: {
                            pipeline: string;
                            bytes: number[];
                        }[];
                        other_owners_bytes: number[];
                    };
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    releaseMemory: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        /** @description Host and GPU memory given back */
                        released_bytes: number;
                        /** @description The part that came from the pools */
                        pool_bytes: number;
                        rss_before_bytes: number;
                        rss_bytes: number;
                    };
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    getLeaks: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        /** @enum {string} */
                        verdict: "clean" | "leaking" | "too_early";
                        /** @description Blocks that outlived their owner */
                        orphans: {
                            pipeline: string;
                            /** @description Empty for memory that no operator asked for */
                            node: string;
                            operator: string;
                            purpose: string;
                            /** @enum {string} */
                            kind: "host" | "pinned" | "device";
                            blocks: number;
                            bytes: number;
                            age_seconds: number;
                        }[];
                        trends: {
                            /** @description `pool:host`, `pool:pinned`, `pool:device:N`, `native_heap`, `js_heap` or `rss` */
                            name: string;
                            /** @enum {string} */
                            verdict: "clean" | "leaking" | "too_early";
                            /** @description The latest reading */
                            bytes: number;
                            /** @description Null until there are enough readings */
                            bytes_per_iteration: number | null;
                            /** @description At the recent pace; null unless it is leaking */
                            seconds_until_limit: number | null;
                            observed_iterations: number;
                            observed_seconds: number;
                        }[];
                        /** @description While the trends gather the readings for a first verdict, or for a new one */
                        progress?: {
                            /** @description From 0 to 1 */
                            share: number;
                            detail: string;
                        };
                    };
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    getReadiness: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        /** @enum {string} */
                        status: "ready";
                        version: string;
                        /** @description The vector instructions of the CPU kernels */
                        simd: string;
                        gpus: {
                            index: number;
                            name: string;
                            uuid: string;
                        }[];
                        no_gpu_reason?: string;
                    };
                };
            };
            default: components["responses"]["Problem"];
        };
    };
    listOperators: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Default Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        operators: components["schemas"]["Operator"][];
                    };
                };
            };
            default: components["responses"]["Problem"];
        };
    };
}

export const STATUSES: Partial<Record<string, number>> = {
  bad_request: 400,
  malformed_json: 400,
  unauthorized: 401,
  forbidden: 403,
  shared_memory_off: 403,
  not_found: 404,
  pipeline_not_found: 404,
  revision_not_found: 404,
  region_not_found: 404,
  list_not_found: 404,
  input_not_found: 404,
  not_acceptable: 406,
  request_timeout: 408,
  pipeline_exists: 409,
  region_exists: 409,
  nothing_fed: 409,
  nothing_to_read: 409,
  checkpoint_mismatch: 409,
  files_changed: 409,
  pipeline_closed: 409,
  cancelled: 409,
  precondition_failed: 412,
  too_large: 413,
  invalid_spec: 422,
  no_gpu: 422,
  invalid_parameter: 422,
  malformed_frame: 422,
  invalid_input: 422,
  invalid_message: 422,
  invalid_checkpoint: 422,
  invalid_media: 422,
  source_refused: 422,
  bad_samples: 422,
  ragged_output: 422,
  upgrade_required: 426,
  queue_full: 429,
  out_of_memory: 429,
  overloaded: 429,
  too_many_pipelines: 429,
  headers_too_large: 431,
  internal: 500,
  shutting_down: 503,
  too_many_connections: 503,
  unhealthy: 503,
  store_unavailable: 503,
  storage_failed: 503,
  source_unreachable: 503,
  deadline_exceeded: 504,
  store_failed: 507,
};
