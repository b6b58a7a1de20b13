# What the scripts' filters use. Their input is every summary of a run, in an array.

# Each process's latest summary, the first to start first.
def processes: group_by(.run) | map(last) | sort_by(.time_ms - .uptime_ns / 1e6);

# These take one summary.
def path_name($index):
    .paths[$index] as $path
    | (if $path.parent then path_name($path.parent) else "" end) + "/" + $path.name;
def contexts(wanted): . as $summary | .contexts[] | select(.path as $index
    | $summary | path_name($index) | wanted);
def sum(numbers): reduce numbers as $number (0; . + ($number // 0));
def calls($path): sum(contexts(. == $path).run[0]);
def all_calls: sum(.contexts[].run[0]);
def self_ms(wanted): sum(contexts(wanted).run[1]) / 1e6;
def recent_self_ms(wanted): sum(contexts(wanted).recent[1]) / 1e6;
def frames: sum(.threads[].frames.count);
def lost($kind): .losses[$kind] // 0;
def gauge($name): first(.gauges[] | select(.name == $name).value);

# The whole run's samples in a scope, each with the names of its chain of calls, outermost first.
def chain($index): .samples[$index] as [$function, $caller]
    | (if ($caller // 0) > 0 then chain($caller - 1) else [] end) + [.functions[$function]];
def samples($path): . as $summary | range(.samples | length) as $index | .samples[$index]
    | select((.[2] // 0) as $context | $summary
        | (if $context > 0 then path_name(.contexts[$context - 1].path) else "" end) == $path)
    | {ms: ((.[4] // 0) / 1e6), chain: ($summary | chain($index))};
def sampled_ms($path; $function): sum(samples($path) | select(.chain | index($function)).ms);
