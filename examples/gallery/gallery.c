// A photo gallery without a window, for trying the viewer on. An event loop lays out and paints
// frames with a pool of workers; now and then it sorts the album, or waits for the thumbnail cache
// while the loader holds it, and those turns are jank.
//
//	gallery [FRAMES [BLUR_RADIUS]]
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tokay.h>
#include <unistd.h>

// Keeps a function's own frame, so that the profile reads like the source.
#define STEP __attribute__((noinline, optimize("no-optimize-sibling-calls")))

enum {
	WORKERS = 3,
	TILE = 160,
	PHOTO = 420,
	ALBUM = 80000,
	FRAME_GAP_MS = 14,
};

static int blur_radius = 2;
static sem_t tiles_wanted, tiles_done, photos_wanted;
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t photo_flow;
static struct tokay_counter cache_size = {.name = "Photo cache", .unit = "bytes"};
static _Thread_local volatile double result;

STEP int await_work(sem_t *work)
{
	tokay_idle_begin();
	int failed = sem_wait(work);
	tokay_idle_end();
	return !failed;
}

STEP void fill_gradient(float *pixels, int size)
{
	for (int i = 0; i < size * size; i++)
		pixels[i] = sinf((float)i * 0.01f) * expf((float)(i % size) / (float)size);
}

STEP void box_blur(float *pixels, int size, int radius)
{
	for (int i = radius * (size + 1); i < size * size - radius * (size + 1); i++) {
		float sum = 0;
		for (int y = -radius; y <= radius; y++)
			for (int x = -radius; x <= radius; x++)
				sum += pixels[i + y * size + x];
		pixels[i] = sum / (float)((2 * radius + 1) * (2 * radius + 1));
	}
	result = pixels[size * size / 2];
}

STEP void draw_shadow(float *pixels)
{
	box_blur(pixels, TILE, blur_radius);
}

STEP void rasterize_tile(void)
{
	TOKAY_LABEL_IN("Raster", "Graphics");
	TOKAY_SPAN("Tile");
	float *pixels = malloc(sizeof(float[TILE][TILE]));
	for (int layer = 0; pixels && layer < 2; layer++) {
		fill_gradient(pixels, TILE);
		draw_shadow(pixels);
	}
	free(pixels);
}

STEP void *raster_worker(void *unused)
{
	while (await_work(&tiles_wanted)) {
		rasterize_tile();
		sem_post(&tiles_done);
	}
	return unused;
}

STEP void decode_photo(void)
{
	TOKAY_LABEL_IN("Decode", "Media");
	float *pixels = malloc(sizeof(float[PHOTO][PHOTO]));
	for (int pass = 0; pixels && pass < 6; pass++) {
		fill_gradient(pixels, PHOTO);
		box_blur(pixels, PHOTO, 3);
	}
	free(pixels);
}

STEP void read_from_disk(void)
{
	usleep(45000);
}

STEP void *photo_loader(void *unused)
{
	while (await_work(&photos_wanted)) {
		tokay_flow_step(photo_flow, "Photo started");
		TOKAY_SPAN("Load photo");
		pthread_mutex_lock(&cache_lock);
		read_from_disk();
		decode_photo();
		tokay_counter_add(&cache_size, sizeof(float[PHOTO][PHOTO]));
		tokay_flow_end(photo_flow, "Photo ready");
		pthread_mutex_unlock(&cache_lock);
	}
	return unused;
}

STEP int measure_caption(int photo)
{
	char *caption;
	int length = asprintf(&caption, "IMG_%04d, f/%.1f, %d mm", photo, photo * 0.1, photo % 200);
	if (length >= 0)
		free(caption);
	return length;
}

STEP int layout_row(int first, int count)
{
	if (count == 1)
		return measure_caption(first);
	return layout_row(first, count / 2) + layout_row(first + count / 2, count - count / 2);
}

STEP void layout_grid(int photos)
{
	TOKAY_LABEL_IN("Reflow", "Layout");
	for (int first = 0; first < photos; first += 8)
		result = layout_row(first, 8);
}

STEP int compare_titles(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

STEP void sort_album(void)
{
	static char *titles[ALBUM];
	for (int i = 0; i < ALBUM; i++)
		if (asprintf(&titles[i], "holiday %u", (unsigned)i * 2654435761U) < 0)
			abort();
	qsort(titles, ALBUM, sizeof *titles, compare_titles);
	for (int i = 0; i < ALBUM; i++)
		free(titles[i]);
}

STEP void look_up_thumbnails(void)
{
	pthread_mutex_lock(&cache_lock);
	pthread_mutex_unlock(&cache_lock);
}

STEP void paint(int tiles)
{
	for (int i = 0; i < tiles; i++)
		sem_post(&tiles_wanted);
	for (int i = 0; i < tiles; i++)
		sem_wait(&tiles_done);
}

STEP void draw_frame(int frame)
{
	TOKAY_SPAN("Frame");
	double scrolling = pow(sin(frame * 0.045), 2);
	look_up_thumbnails();
	layout_grid(3000 + (int)(9000 * scrolling));
	paint(2 + (int)(9 * scrolling));
}

STEP void handle_input(int frame)
{
	if (frame % 48 == 12)
		sort_album();
	if (frame % 36 == 25) {
		photo_flow = tokay_flow_begin("Photo wanted");
		sem_post(&photos_wanted);
	}
}

STEP void run_event_loop(int frames)
{
	for (int frame = 0; frame < frames; frame++) {
		poll(NULL, 0, FRAME_GAP_MS);
		handle_input(frame);
		draw_frame(frame);
	}
}

static void spawn(const char *name, void *(*run)(void *))
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, run, NULL))
		abort();
	pthread_setname_np(thread, name);
}

int main(int argc, char **argv)
{
	int frames = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 140;
	blur_radius = argc > 2 ? (int)strtol(argv[2], NULL, 10) : blur_radius;
	sem_init(&tiles_wanted, 0, 0);
	sem_init(&tiles_done, 0, 0);
	sem_init(&photos_wanted, 0, 0);
	for (int i = 1; i <= WORKERS; i++) {
		char name[16];
		snprintf(name, sizeof name, "Raster-%d", i);
		spawn(name, raster_worker);
	}
	tokay_counter_set(&cache_size, 0);
	spawn("Loader", photo_loader);
	run_event_loop(frames);
	return 0;
}
