#include "watch/metrics_file.h"

#include "base/output.h"
#include "watch/prometheus.h"

static int write_once(struct metrics_file *file)
{
	scoped(output_close) struct output output = { 0 };
	autobuffer struct buffer text = { 0 };

	pthread_mutex_lock(&file->fleet->lock);
	prometheus_render(file->fleet, &text);
	pthread_mutex_unlock(&file->fleet->lock);
	TRY(output_open(&output, file->path));
	fwrite(text.data, 1, text.size, output.stream);
	return output_commit(&output);
}

/* A full disk may pass, so it ends nothing. The file's own timestamp metric shows its age. */
static void keep_writing(void *context)
{
	struct metrics_file *file = context;

	for (bool more = true; more;) {
		int before = file->rc;

		more = worker_wait(&file->worker, -1, WORKER_FOREVER);
		file->rc = write_once(file);
		if (file->rc < 0 && file->rc != before)
			notice("--textfile: %s", error_message());
	}
}

int metrics_file_check(const char *path)
{
	scoped(output_close) struct output output = { 0 };

	if (!ends_with(path, ".prom"))
		return fail_input(
			EINVAL,
			"--textfile: node_exporter reads only files whose name ends in .prom, not '%s'",
			path);
	return output_open(&output, path);
}

int metrics_file_start(struct metrics_file *file, const char *path, uint64_t capabilities,
		       struct fleet *fleet)
{
	*file = (struct metrics_file){ { "textfile", capabilities, keep_writing, file },
				       fleet,
				       path };
	return worker_start(&file->worker);
}

int metrics_file_close(struct metrics_file *file)
{
	worker_stop(&file->worker);
	return file->rc < 0 ? fail_host(-file->rc, "%s lacks the final counts", file->path) : 0;
}
