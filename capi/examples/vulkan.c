// A Vulkan program that draws a triangle of its own, and has Tidemark draw a scan into the same image. Each hides a part
// of the other. It writes the image as raw RGBA; with a second argument, it leaves the triangle out.
//
//     glslangValidator -V --vn vert triangle.vert -o vert.h && glslangValidator -V --vn frag triangle.frag -o frag.h
//     cc vulkan.c -I. $(pkg-config --cflags --libs tidemark) -lvulkan -o vulkan && ./vulkan out.rgba
#include <stdio.h>
#include <stdlib.h>
#include <tidemark.h>
#include <vulkan/vulkan.h>

#include "frag.h"
#include "vert.h"

#define MUST(call) ((call) ? fprintf(stderr, "line %d failed %s\n", __LINE__, app ? tm_error(app) : ""), exit(1) : (void)0)
#define INFO(type, kind, ...) (&(type){.sType = VK_STRUCTURE_TYPE_##kind, __VA_ARGS__})

enum { WIDTH = 240, HEIGHT = 160 };
static const VkFormat FORMATS[2] = {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_D32_SFLOAT};
static const VkImageLayout LAYOUTS[2] = {VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                                         VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL};

static tm_app *app;
static VkInstance instance;
static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static uint32_t family;

// ---- What any Vulkan program has ----

static void open_device(void) {
    VkApplicationInfo *application = INFO(VkApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1);
    MUST(vkCreateInstance(INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = application), NULL, &instance));
    uint32_t count = 1;
    MUST(vkEnumeratePhysicalDevices(instance, &count, &physical) < 0 || !count);
    VkQueueFamilyProperties families[16];
    count = 16;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    while (!(families[family].queueFlags & VK_QUEUE_GRAPHICS_BIT)) MUST(++family == count);
    VkDeviceQueueCreateInfo *queues = INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = family,
                                           .queueCount = 1, .pQueuePriorities = &(float){1});
    VkPhysicalDeviceFeatures features = {.robustBufferAccess = VK_TRUE};  // Tidemark needs it.
    MUST(vkCreateDevice(physical, INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                                       .pQueueCreateInfos = queues, .pEnabledFeatures = &features), NULL, &device));
    vkGetDeviceQueue(device, family, 0, &queue);
}

static VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties offered;
    vkGetPhysicalDeviceMemoryProperties(physical, &offered);
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) || (offered.memoryTypes[type].propertyFlags & flags) != flags)
        MUST(++type == offered.memoryTypeCount);
    VkDeviceMemory memory;
    MUST(vkAllocateMemory(device, INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
                                       .memoryTypeIndex = type), NULL, &memory));
    return memory;
}

// Index 0 is the colour image, and 1 the depth image.
static VkImage make_image(int index, VkDeviceMemory *memory, VkImageView *view) {
    VkImageUsageFlags usage = (index ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) |
                              VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    VkImage image;
    MUST(vkCreateImage(device, INFO(VkImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D,
                                    .format = FORMATS[index], .extent = {WIDTH, HEIGHT, 1}, .mipLevels = 1,
                                    .arrayLayers = 1, .samples = 1, .usage = usage), NULL, &image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image, &needs);
    MUST(vkBindImageMemory(device, image, *memory = allocate(needs, 0), 0));
    VkImageSubresourceRange range = {index ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    MUST(vkCreateImageView(device, INFO(VkImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = image,
                                        .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = FORMATS[index],
                                        .subresourceRange = range), NULL, view));
    return image;
}

static VkRenderPass make_pass(void) {
    VkAttachmentDescription attachments[2];
    for (int index = 0; index < 2; index++)
        attachments[index] = (VkAttachmentDescription){.format = FORMATS[index], .samples = 1,
                                                       .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR, .finalLayout = LAYOUTS[index],
                                                       .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &(VkAttachmentReference){0, LAYOUTS[0]},
                                    .pDepthStencilAttachment = &(VkAttachmentReference){1, LAYOUTS[1]}};
    VkRenderPass pass;
    MUST(vkCreateRenderPass(device, INFO(VkRenderPassCreateInfo, RENDER_PASS_CREATE_INFO, .attachmentCount = 2,
                                         .pAttachments = attachments, .subpassCount = 1, .pSubpasses = &subpass), NULL, &pass));
    return pass;
}

static VkPipeline make_pipeline(VkRenderPass pass, VkPipelineLayout layout) {
    VkPipelineShaderStageCreateInfo stages[2];
    for (int index = 0; index < 2; index++) {
        stages[index] = *INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO, .pName = "main",
                              .stage = index ? VK_SHADER_STAGE_FRAGMENT_BIT : VK_SHADER_STAGE_VERTEX_BIT);
        MUST(vkCreateShaderModule(device, INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .pCode = index ? frag : vert,
                                               .codeSize = index ? sizeof frag : sizeof vert), NULL, &stages[index].module));
    }
    VkGraphicsPipelineCreateInfo *info = INFO(
        VkGraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO, .stageCount = 2, .pStages = stages, .layout = layout,
        .renderPass = pass,
        .pVertexInputState = INFO(VkPipelineVertexInputStateCreateInfo, PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, .flags = 0),
        .pInputAssemblyState = INFO(VkPipelineInputAssemblyStateCreateInfo, PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                    .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
        .pViewportState = INFO(VkPipelineViewportStateCreateInfo, PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1,
                               .pViewports = &(VkViewport){0, 0, WIDTH, HEIGHT, 0, 1}, .scissorCount = 1,
                               .pScissors = &(VkRect2D){{0, 0}, {WIDTH, HEIGHT}}),
        .pRasterizationState = INFO(VkPipelineRasterizationStateCreateInfo, PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                                    .lineWidth = 1),
        .pMultisampleState = INFO(VkPipelineMultisampleStateCreateInfo, PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                  .rasterizationSamples = 1),
        .pDepthStencilState = INFO(VkPipelineDepthStencilStateCreateInfo, PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                                   .depthTestEnable = VK_TRUE, .depthWriteEnable = VK_TRUE, .depthCompareOp = VK_COMPARE_OP_LESS),
        .pColorBlendState = INFO(VkPipelineColorBlendStateCreateInfo, PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                 .attachmentCount = 1, .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 15}));
    VkPipeline pipeline;
    MUST(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, info, NULL, &pipeline));
    for (int index = 0; index < 2; index++) vkDestroyShaderModule(device, stages[index].module, NULL);
    return pipeline;
}

static VkCommandBuffer begin(VkCommandPool pool) {
    VkCommandBuffer commands;
    MUST(vkAllocateCommandBuffers(device, INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool,
                                               .commandBufferCount = 1), &commands));
    MUST(vkBeginCommandBuffer(commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = 0)));
    return commands;
}

static void submit(VkCommandBuffer commands) {
    MUST(vkEndCommandBuffer(commands));
    MUST(vkQueueSubmit(queue, 1, INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
                       VK_NULL_HANDLE));
}

// It stands for presenting the image.
static void save(VkCommandPool pool, VkImage image, const char *path) {
    VkBuffer buffer;
    MUST(vkCreateBuffer(device, INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = 4 * WIDTH * HEIGHT,
                                     .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT), NULL, &buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    VkDeviceMemory memory = allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    MUST(vkBindBufferMemory(device, buffer, memory, 0));
    VkCommandBuffer commands = begin(pool);
    VkBufferImageCopy region = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, .imageExtent = {WIDTH, HEIGHT, 1}};
    vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, buffer, 1, &region);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         INFO(VkMemoryBarrier, MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                              .dstAccessMask = VK_ACCESS_HOST_READ_BIT), 0, NULL, 0, NULL);
    submit(commands);
    void *pixels;
    MUST(vkQueueWaitIdle(queue) || vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &pixels));
    FILE *file = fopen(path, "wb");
    MUST(!file || fwrite(pixels, 4 * WIDTH * HEIGHT, 1, file) != 1 || fclose(file));
    vkDestroyBuffer(device, buffer, NULL);
    vkFreeMemory(device, memory, NULL);
}

// ---- Tidemark ----

static void start_tidemark(void) {
    tm_desc desc = {.size = sizeof desc, .revision = TM_REVISION, .app = "splat", .backend = TM_BACKEND_CPU};
    desc.width = WIDTH, desc.height = HEIGHT;
    MUST(tm_create_from(&desc, &app, NULL, 0));
    // The same field of view as the host's own camera.
    MUST(tm_set_camera(app, &(tm_camera){.size = sizeof(tm_camera), .fov_degrees = 50, .eye = {0, 1.2, 3}, .target = {0, 0.3, 0}}));
    MUST(tm_use_vulkan(app, &(tm_vulkan_device){sizeof(tm_vulkan_device), family, instance, physical, device, queue}));
}

static void draw_tidemark(const VkImage images[2], VkImageLayout final_layout) {
    tm_vulkan_target target = {
        .size = sizeof target,
        .colour = {(uint64_t)images[0], FORMATS[0], LAYOUTS[0], final_layout},
        .depth = {(uint64_t)images[1], FORMATS[1], LAYOUTS[1], 0},
        .depth_exchange = {.gives = 1, .takes = 1, .range = {0.1f, 100}},
    };
    MUST(tm_draw_vulkan(app, &target));
}

int main(int argc, char **argv) {
    MUST(argc < 2);
    open_device();
    VkDeviceMemory memories[2];
    VkImageView views[2];
    VkImage images[2] = {make_image(0, &memories[0], &views[0]), make_image(1, &memories[1], &views[1])};
    VkRenderPass pass = make_pass();
    VkFramebuffer framebuffer;
    VkPipelineLayout layout;
    VkCommandPool pool;
    MUST(vkCreateFramebuffer(device, INFO(VkFramebufferCreateInfo, FRAMEBUFFER_CREATE_INFO, .renderPass = pass, .attachmentCount = 2,
                                          .pAttachments = views, .width = WIDTH, .height = HEIGHT, .layers = 1), NULL, &framebuffer));
    MUST(vkCreatePipelineLayout(device, INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .flags = 0), NULL, &layout));
    MUST(vkCreateCommandPool(device, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = family), NULL, &pool));
    VkPipeline pipeline = make_pipeline(pass, layout);
    start_tidemark();

    for (int frames_left = 3; frames_left >= 0; frames_left--) {
        VkCommandBuffer commands = begin(pool);
        VkClearValue clears[2] = {{.color = {{0, 0, 0, 1}}}, {.depthStencil = {1, 0}}};
        vkCmdBeginRenderPass(commands, INFO(VkRenderPassBeginInfo, RENDER_PASS_BEGIN_INFO, .renderPass = pass,
                                            .framebuffer = framebuffer, .renderArea = {{0, 0}, {WIDTH, HEIGHT}},
                                            .clearValueCount = 2, .pClearValues = clears), VK_SUBPASS_CONTENTS_INLINE);
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
        if (argc < 3) vkCmdDraw(commands, 3, 1, 0, 0);
        vkCmdEndRenderPass(commands);
        submit(commands);
        draw_tidemark(images, frames_left ? LAYOUTS[0] : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    }
    save(pool, images[0], argv[1]);

    tm_destroy(app);
    vkDestroyPipeline(device, pipeline, NULL);
    vkDestroyCommandPool(device, pool, NULL);
    vkDestroyPipelineLayout(device, layout, NULL);
    vkDestroyFramebuffer(device, framebuffer, NULL);
    vkDestroyRenderPass(device, pass, NULL);
    for (int index = 0; index < 2; index++) {
        vkDestroyImageView(device, views[index], NULL);
        vkDestroyImage(device, images[index], NULL);
        vkFreeMemory(device, memories[index], NULL);
    }
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
    return 0;
}
